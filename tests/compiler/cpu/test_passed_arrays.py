"""Private arrays stay interleaved when they are passed to functions that are not inlined."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import generate, run_variant, stage

ITEMS = 21
STIR = "v = v * 5 + 1; v ^= v >> 7;" * 30
KERNEL = """typedef struct {{ uint *home; uint words[8]; }} State;
uint use({parameters}, uint v) {{ {stir} {body} return v; }}
uint twice({parameters}, uint v) {{ {stir} return use({names}, use({names}, v)); }}
kernel void k(global uint *out) {{
    uint i = get_global_id(0), v = i, a[24], b[24];
    State s = {{a + 3, {{i}}}};
    for (int j = 0; j < 24; j++) a[j] = i * 24 + j, b[j] = ~a[j];
    {calls}
    for (int j = 0; j < 24; j++) v = v * 31 + (a[j] ^ b[23 - j] * 3);
    out[i] = v + {state};
}}"""
SUM = "for (int j = 0; j < 8; j++) p[j] = v += p[j] * q[7 - j];"
WORDS = "uint *p, const uint *q"
INTERLEAVED = {
    "two arrays": (WORDS, "a, b", SUM),
    "one array twice": (WORDS, "a + 2, a", SUM),
    "a part that differs": (WORDS, "a + v % 8, b + 1", SUM),
    "an index that differs": (WORDS, "a, b", "p[v % 24] += q[v / 32 % 24];"),
    "backwards": (WORDS, "a + 8, b + 8", "p[-1] += v; v += q[-(int)(v % 8)];"),
    "a walk": (WORDS, "a, b", "for (int n = v % 5; n--;) *p++ += *q++ + v;"),
    "bytes": ("uchar *p, uint *q", "(uchar *)(a + 1), b", "p[v % 40] += q[1]; q[2] += p[5];"),
    "any byte": ("uchar *p, uchar *q", "(uchar *)a + 1, (uchar *)b + v % 4", "p[3] += *q + v;"),
    "longs": ("ulong *p, uint *q", "(ulong *)a + 1, b", "p[v % 4] *= v; q[0] += p[1] >> 31;"),
    "vectors": (WORDS, "a + 1, b", "vstore4(vload4(1, q).wzyx + v, v % 2, p); v += p[2];"),
    "a copy": (WORDS, "a + 1, b", "__builtin_memcpy(p, q + v % 4, 32); p[1] ^= v;"),
}
PLAIN = {
    "inside a word": ("uchar *p, uchar *q", "(uchar *)a + 1, (uchar *)b + v % 4", ""),
    "misaligned": (WORDS, "(uint *)((char *)a + 2), (uint *)((char *)b + 1)", SUM),
    "a choice": (WORDS, "a, b", "v += (v & 1 ? p : q)[v % 24]; p[1] = v;"),
    "compared": (WORDS, "a, b", "p[0] += v + (p == q);"),
}
MIXED = {
    "a stored address": ("State *p, uint *q", "&s, b", "p->words[v % 8] += *p->home++ + q[2];"),
    "by value": ("State p, uint *q", "s, b", "p.words[v % 8] += v; q[1] += p.words[0];"),
}
CASES = INTERLEAVED | PLAIN | MIXED


def source(case):
    parameters, arguments, body = CASES[case]
    calls = f"if (v % 3) v = twice({arguments}, v); else v = use({arguments}, v);" * 5
    state = "s.words[0] + s.words[v % 8]" if case in MIXED else "0"
    fields = {"parameters": parameters, "names": "p, q", "body": body, "stir": STIR}
    return KERNEL.format(calls=calls, state=state, **fields)


def word_sizes(case):
    """Of the two pointers, in each version of the outer function."""
    widened = stage(source(case), "widen", width=8, effort="least")
    return set(re.findall(r"@twice\.own\.wide\.\d+([.\d]*)\(", widened))


@pytest.mark.parametrize("case", INTERLEAVED)
def test_arrays_whose_uses_are_all_in_sight_are_interleaved(case):
    (sizes,) = word_sizes(case)
    assert sizes and "0" not in sizes


@pytest.mark.parametrize("case", PLAIN)
def test_other_arrays_are_not(case):
    assert word_sizes(case) == {""}


@pytest.mark.parametrize(("cpu", "width"), [(None, 16), ("haswell", 8)])
@pytest.mark.parametrize("case", CASES)
def test_lanes_get_what_single_work_items_get(case, cpu, width):
    alone, together = np.zeros((2, ITEMS), np.uint32)
    run_variant(source(case), (ITEMS,), (ITEMS,), alone, width=1, effort="least")
    code = run_variant(
        source(case), (ITEMS,), (ITEMS,), together, cpu=cpu, width=width, effort="least"
    )
    assert code.width == width and len(set(alone)) == ITEMS
    assert_array_equal(together, alone)


def test_arithmetic_on_passed_arrays_is_worth_vectors():
    rows = "".join(
        f"p[{j % 8}] += p[{j * 3 % 8}] * q[{j * 5 % 8}]; q[{j % 7}]++;" for j in range(60)
    )
    text = f"""void mix(uint *p, uint *q) {{ {rows} }}
    kernel void k(global uint *x) {{
        uint a[8] = {{get_global_id(0), 1}}, b[8] = {{x[0], 2}};
        {"mix(a, b); mix(b, a);" * 20}
        x[get_global_id(0)] = a[0];
    }}"""
    assert "mix.own" in stage(text, "prepare")
    assert generate(text).width > 1
