"""A small literal exponent is multiplied out, with pow's special cases and nearly its accuracy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import stage
from tests.compiler.variants import same_in_every_variant

WHOLE = (-2, -1, 1, 2, 3, 4, 5, 6)
CALLS = [("pow", y) for y in (*WHOLE, -1.5, -0.5, 0.5, 1.5, 2.5)] + [("pown", n) for n in WHOLE]


@pytest.mark.parametrize(("type", "dtype"), [("float", np.float32), ("double", np.float64)])
def test_results(type, dtype):
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    exponents = rng.integers(limits.minexp - 10, limits.maxexp, 4096) // rng.integers(1, 8, 4096)
    x = np.ldexp(rng.uniform(-1, 1, 4096), exponents).astype(dtype)
    x[:8] = 0.0, -0.0, np.inf, -np.inf, np.nan, 1, -1, limits.smallest_subnormal
    rows = "".join(
        f"out[{n * len(x)} + i] = {name}(x[i], ({'int' if name == 'pown' else type}){y});"
        for n, (name, y) in enumerate(CALLS)
    )
    source = f"""kernel void k(global {type} *out, global {type} *x) {{
        int i = get_global_id(0); {rows}
    }}"""
    results = same_in_every_variant(source, np.zeros((len(CALLS), len(x)), dtype), x)
    for (_, y), got in zip(CALLS, results, strict=True):
        with np.errstate(all="ignore"):
            true = np.power(x.astype(np.longdouble), np.full(len(x), y, np.longdouble))
            rounded = true.astype(dtype)
        is_finite, is_number = np.isfinite(rounded), ~np.isnan(rounded)
        assert_array_equal(got[~is_finite], rounded[~is_finite])
        assert_array_equal(np.signbit(got[is_number]), np.signbit(rounded[is_number]))
        assert all(abs(got[is_finite] - true[is_finite]) <= 5 * np.spacing(abs(rounded[is_finite])))


@pytest.mark.parametrize(
    ("type", "call", "is_multiplied"),
    [
        ("float", "pow(x, 3)", True),
        ("double", "pow(x, -1.5)", True),
        ("float4", "pow(x, 6.0f)", True),
        ("double2", "pown(x, 4)", True),
        ("float4", "pow((float4)3, x)", False),
        ("float", "pow(x, 3.5f)", False),
        ("float", "pow(x, 30)", False),
        ("float", "pown(x, 11)", False),
        ("float", "pown(x, n)", False),
    ],
)
def test_which_calls(type, call, is_multiplied):
    source = f"kernel void k(global {type} *out, {type} x, int n) {{ *out = {call}; }}"
    assert ("fma" not in stage(source, "prepare", integers=((2, 3),))) == is_multiplied
