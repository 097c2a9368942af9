"""Work-items that each walk along a row of their own."""

import re

import numpy as np
import pytest

from tests.compiler.support import at_end_of_page, generate, run_variant, stage

ITEMS, COLUMNS = 32, 103
HOT = {"disjoint": True, "zero_offset": True, "integers": ((3, COLUMNS),)}
MOVED = {
    "a slow path": "out[i] = sin(a[i] * 1e6f);",
    "a guarded term": "if (a[i] > 0) t -= a[i] * log(a[i]);",
    "an update in place": "float v = out[i]; if (v > 0) sums[row] = v; out[i] = v + t++;",
    "a compaction": "if (a[i] > 0) out[row * n + (int)t++] = a[i];",
    "neighbours": "t += pow(fabs(a[i]), a[i - 1]);",
}
PINNED = {
    "a store that the next step loads": "if (out[i] > 0) out[i + 1] = -out[i];",
    "a store that a later one replaces": "out[i] = t++; if (t > a[row]) out[i - 1] = 7;",
    "a store and then a load": "if (t++ > a[row]) out[i] = 3; t += out[i];",
    "an element that two steps update": """global float *p = out + (i - (j >> 1 & 1));
        float v = *p; if (v > 0) sums[row] = v; *p = v + t++;""",
    "a guarded load": "if (j < row % 5) t += a[i + n - 6];",
    "an early exit": "t += a[i + n - 13]; if (j == 12 || t > 2) break;",
}


def kernel(body, end="n - 1"):
    return f"""kernel void k(global float *out, global float *sums, global float *a, int n) {{
        int row = get_global_id(0);
        float t = 0;
        for (int j = 1, i = row * n + 1; j < {end}; j++, i++) {{ {body} }}
        sums[row] += t;
    }}"""


def results(source, **promises):
    random = np.random.default_rng(0)
    sizes = ITEMS * COLUMNS, ITEMS, ITEMS * COLUMNS
    arrays = [at_end_of_page(random.normal(size=size).astype(np.float32)) for size in sizes]
    run_variant(source, (ITEMS,), (ITEMS,), *arrays, COLUMNS, **promises)
    return [array.view(np.uint32).tolist() for array in arrays]


@pytest.mark.parametrize("end", ["n - 1", "min(n - 1, 130 - row)"])
@pytest.mark.parametrize("kind", MOVED | PINNED)
def test_unrolled_rows_give_the_same_bits(kind, end):
    source = kernel((MOVED | PINNED)[kind], end)
    assert results(source, width=8, **HOT) == results(source, width=1, effort="least")


@pytest.mark.parametrize("kind", MOVED)
def test_accesses_move_in_pieces_past_branches(kind):
    assert "load <4 x float>" in stage(kernel(MOVED[kind]), "widen", width=16, **HOT)


@pytest.mark.parametrize("kind", PINNED)
def test_accesses_that_depend_on_others_stay_in_place(kind):
    assert not stage(kernel(PINNED[kind]), "unroll_rows", width=16, **HOT)


def test_scalar_code_computes_the_terms_of_a_sum_in_vectors_and_adds_them_in_order():
    source = kernel("t += exp(a[i]) / 3;", end="n - row % 2")
    assert re.search(r"reduce\.fadd\.v\d+f32", stage(source, "optimize", width=1, effort="most"))
    assert results(source, width=1, effort="most") == results(source, width=1, effort="least")


@pytest.mark.parametrize(("share", "width"), [(None, 16), (8, 8), (1, 1)])
def test_a_vector_is_no_wider_than_the_share_of_a_thread(share, width):
    source = kernel("t = t * t + a[j];")
    assert generate(source, items_per_thread=share, effort="most").width == width
