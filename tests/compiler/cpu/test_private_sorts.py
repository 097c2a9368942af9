"""Each work-item sorts a small array of its own, as in a median filter."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import generate, run_variant

KERNEL = """kernel void k(global const float *in, global float *out) {{
    int id = get_global_id(0);
    float v[9];
    for (int i = 0; i < 9; i++) v[i] = in[id + 37 * i];
    {sort}
    for (int i = 0; i < 9; i++) out[id + 37 * i] = v[i];
}}"""
INSERTION = """for (int i = 1; i < 9; i++) {
    float x = v[i];
    int j = i - 1;
    for (; j >= 0 && v[j] > x; j--) v[j + 1] = v[j];
    v[j + 1] = x;
}"""
SELECTION = """for (int i = 0; i < 8; i++) {
    int least = i;
    for (int j = i + 1; j < 9; j++) if (v[j] < v[least]) least = j;
    float x = v[least];
    v[least] = v[i];
    v[i] = x;
}"""


@pytest.mark.parametrize("width", [1, 8, 16])
@pytest.mark.parametrize("sort", [INSERTION, SELECTION])
def test_the_arrays_are_sorted(sort, width):
    given = np.float32(np.random.default_rng(0).integers(0, 12, (9, 37)))
    out = np.zeros_like(given)
    run_variant(KERNEL.format(sort=sort), (37,), (37,), given, out, width=width, disjoint=True)
    assert_array_equal(out, np.sort(given, axis=0))


def test_an_unrolled_insertion_needs_no_scatter():
    code = generate(KERNEL.format(sort=INSERTION), disjoint=True)
    assert code.width > 1 and "scatter" not in code.remarks


def test_gathers_from_a_small_private_array_do_not_count_as_misses():
    assert generate(KERNEL.format(sort=SELECTION), "znver4", disjoint=True).width > 1
