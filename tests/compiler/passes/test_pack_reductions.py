"""Integer reductions over neighbouring elements become vectors, and keep their values."""

import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import at_end_of_page, generate, run_variant, stage
from weftcl.compiler.pipeline import PassRunner

ITEMS = 8
KERNEL = """kernel void k(global {type} *a, global {type} *b, global {total} *out, int n) {{
    int i = get_global_id(0);
    {before};
    for (int turn = 0; turn < n; turn++) {{
        {total} t = out[i];
        _Pragma("unroll") for (int j = 0; j < {length}; j++) {{
            {total} x = {x}, y = b[turn + j];
            {step};
        }}
        out[i] = t;
        {after};
    }}
}}"""
USUAL = {"type": "uchar", "total": "uint", "length": 16, "before": "", "after": ""}
USUAL |= {"x": "a[i * 64 + j]", "step": "t += abs_diff(x, y)"}
SAD = KERNEL.format(**USUAL)
TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
TYPES |= {"long": "i8", "ulong": "u8"}
STEPS = (
    *("t += abs_diff(x, y)", "t += abs(x - y)", "t += (x - y) * (x - y)", "t += x * (j - 3)"),
    *("t += x > y", "t += x < y ? x : 7", "t += popcount(x ^ y)", "t += x * n", "t += x + x"),
    *("t += (x & 15) * y + (x >> 4) * b[20 + j]", "t += sub_sat(x, y)", "t += j == 9 ? 1 : x"),
    *("t ^= x << j", "t |= x & y", "t &= x | y", "t = min(t, x)", "t = max(t, min(x, y))"),
    *(
        "t += x; a[i * 64 + j + 1] = y",
        "t += x; if (j == 9) a[i * 64 + 12] = t",
        "t += x / (y | 1)",
    ),
)
COPY = "for (int m = 0; m < 64; m++) own[{}m] = a[i * 64 + m]"
PLACES = (
    *({"x": f"a[i * 64 + {at}]"} for at in ("j", "63 - j", "turn + j", "j / 2", "(turn + j) % 16")),
    {"x": "a[(uchar)(245 + turn + j)]", "step": STEPS[0]},
    {"x": "own[turn + j]", "before": "TYPE own[64]; " + COPY.format("")},
    {
        "x": "own[(i ^ 1) * 64 + j]",
        "before": f"local TYPE own[512]; {COPY.format('i * 64 + ')}; barrier(CLK_LOCAL_MEM_FENCE)",
        "after": "barrier(CLK_LOCAL_MEM_FENCE)",
    },
)


@pytest.mark.parametrize("effort", ["normal", "most"])
def test_a_sum_of_absolute_differences_is_exact(effort):
    rng = np.random.default_rng(1)
    a, b = (at_end_of_page(rng.integers(0, 256, n, "u1")) for n in (ITEMS * 64 - 48, 18))
    out = at_end_of_page(np.zeros(ITEMS, "u4"))
    run_variant(SAD, (ITEMS,), (ITEMS,), a, b, out, 3, width=1, disjoint=True, effort=effort)
    rows = np.resize(a, (ITEMS, 64))[:, :16].astype(int)
    assert_array_equal(out, sum(abs(rows - b[turn:][:16]).sum(1) for turn in range(3)))


@pytest.mark.parametrize("cpu", ["skylake-avx512", "haswell"])
def test_it_gets_the_instruction_that_is_made_for_it(cpu):
    step = "t += abs_diff(a[(i + turn) * 64 + j], b[i * 999 + turn * 16 + j])"
    source = KERNEL.format(**USUAL | {"step": step})
    assert generate(source, cpu, disjoint=True).width == 1
    assert "psadbw" in stage(source, "assembly", cpu=cpu, disjoint=True)


@pytest.mark.parametrize(
    ("change", "is_packed"),
    [
        ({}, True),
        ({"length": 11}, True),
        ({"x": "a[i * 64 + 63 - j]", "step": "t = max(t, x)"}, True),
        ({"length": 7}, False),
        ({"x": "a[i * 64 + 2 * j]"}, False),
        ({"x": "((volatile global uchar *)a)[i * 64 + j]"}, False),
        ({"step": "t += x; a[j * n] = 0"}, False),
        ({"total": "float", "step": "t += x * y"}, False),
    ],
)
def test_only_plain_neighbours_are_packed(change, is_packed):
    code = stage(KERNEL.format(**USUAL | change), "pack_reductions", width=1, disjoint=True)
    assert ("llvm.vector.reduce" in code) == is_packed


@pytest.mark.parametrize("seed", range(30))
def test_the_values_stay(seed):
    pick = random.Random(seed).choice
    type, total = pick([*TYPES]), pick([*TYPES])
    parts = {"type": type, "total": total, "step": pick(STEPS), "length": pick((8, 13, 16, 27, 32))}
    source = KERNEL.format(**USUAL | parts | pick(PLACES)).replace("TYPE", type)
    promises = {"width": 1, "disjoint": pick((True, False)), "effort": pick(("normal", "most"))}
    results = []
    for skipped in ((), ("pack_reductions",)):
        rng = np.random.default_rng(seed)
        a, b, out = (
            at_end_of_page(rng.integers(0, 256, 8 * n, "u1").view(TYPES[each])[:n])
            for each, n in ((type, ITEMS * 64), (type, 52), (total, ITEMS))
        )
        passes = PassRunner(strict=True, skipped=skipped)
        run_variant(source, (ITEMS,), (ITEMS,), a, b, out, 3, passes=passes, **promises)
        results.append(out)
    assert_array_equal(*results, source)
