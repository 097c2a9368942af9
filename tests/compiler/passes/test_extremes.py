"""`fmin` and `fmax` keep x86's instructions, and their rules for NaN and zeros, in loops too."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import run_variant, stage

RUNNING = """kernel void k(global const float *in, global float *out, int n) {
    int i = get_global_id(0);
    float m = out[i];
    for (int j = 0; j < n; j++) { float v = in[j * 256 + i]; m = %s; }
    out[i] = m;
}"""
VALUES = np.float32([np.nan, 0.0, -0.0, 1, -1, np.inf, -np.inf])


def fmax(x, y):
    return np.where(np.isnan(y) | (x > y), x, y)


def fmin(x, y):
    return np.where(np.isnan(y) | (x < y), x, y)


@pytest.mark.parametrize("width", [1, 8])
@pytest.mark.parametrize("effort", ["normal", "most"])
@pytest.mark.parametrize("step", ["fmax(m, v)", "fmin(v, m)", "fmin(fmax(m, v), -v)"])
def test_a_running_extreme_has_the_right_bits(step, effort, width):
    rng = np.random.default_rng(0)
    rows, out = rng.choice(VALUES, (3, 256)), rng.choice(VALUES, 256)
    expected = out.copy()
    for row in rows:
        expected = eval(step, {"fmin": fmin, "fmax": fmax, "m": expected, "v": row})
    run_variant(RUNNING % step, (256,), (64,), rows, out, 3, width=width, effort=effort)
    assert_array_equal(out, expected)
    assert_array_equal(np.signbit(out[out == 0]), np.signbit(expected[out == 0]))


@pytest.mark.parametrize(("width", "instruction"), [(1, "vmaxss"), (8, "vmaxps")])
@pytest.mark.parametrize("step", ["fmax(m, v)", "m + fmax(v, in[j])"])
def test_llvm_does_not_merge_the_selects(step, width, instruction):
    code = stage(RUNNING % step, "assembly", cpu="haswell", width=width, disjoint=True)
    assert instruction in code and "vorps" not in code


@pytest.mark.parametrize(
    ("step", "is_fenced"), [("fmax(m, v)", True), ("m + fmax(v, in[j])", False)]
)
def test_only_a_recurrence_gets_a_fence(step, is_fenced):
    assert bool(stage(RUNNING % step, "shorten_extremes", width=1)) == is_fenced
