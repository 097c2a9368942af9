"""Exact values that the specification prescribes or that programs count on, and native_ forms."""

import math

import numpy as np
import pytest

from tests.support import run_kernel
from tools.accuracy.functions import TYPES

INF, NAN = math.inf, math.nan

# A call, and rows of x, y and its result.
EXACT = {
    "pow(x, y)": [(1, 0.3, 1), (-1, INF, 1), (10, 2, 100), (10, 3, 1000), (2, -10, 2**-10)],
    "powr(x, y)": [(1, 0.3, 1)],
    "pown(x, (int)y)": [(0.3, 0, 1), (NAN, 0, 1), (-3, 3, -27)],
    "atan2pi(x, y)": [(INF, INF, 0.25), (-INF, -INF, -0.75), (0, -0.0, 1), (-2, 0, -0.5)],
    "exp2(x)": [(10, 0, 1024), (-14, 0, 2**-14)],
    "log2(x)": [(1024, 0, 10), (2**-24, 0, -24)],
    "cbrt(x)": [(27, 0, 3), (-1000, 0, -10)],
    "hypot(x, y)": [(3, 4, 5)],
    "tgamma(x)": [(1, 0, 1), (5, 0, 24), (7, 0, 720)],
    "sinpi(x)": [(0.5, 0, 1), (1.5, 0, -1)],
    "erf(x)": [(6, 0, 1), (-100, 0, -1)],
    "tanh(x)": [(20, 0, 1), (-100, 0, -1)],
}


def evaluate(queue, real, calls, x, y):
    """Row k of the result is call k, of row k of the arguments."""
    statements = "".join(
        f"x = xs[i]; y = ys[i]; out[i] = {call}; i += get_global_size(0);\n" for call in calls
    )
    source = f"""
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void evaluate(global {real} *out, global {real} *xs, global {real} *ys) {{
            size_t i = get_global_id(0);
            {real} x, y;
            {statements}
        }}"""
    x, y = (np.array(rows, TYPES[real], order="C") for rows in (x, y))
    out = np.zeros_like(x)
    run_kernel(queue, source, x.shape[1], None, out, x, y)
    return out


@pytest.mark.parametrize("real", TYPES)
def test_exact_values(queue, real):
    table = np.array([np.resize(rows, (5, 3)) for rows in EXACT.values()])
    x, y, expected = table.transpose(2, 0, 1)
    got = evaluate(queue, real, EXACT, x, y)
    assert dict(zip(EXACT, got.tolist(), strict=True)) == dict(
        zip(EXACT, expected.tolist(), strict=True)
    )


@pytest.mark.parametrize("real", ["float", "double"])
def test_bounded_functions_never_pass_one(queue, real):
    nearby = np.linspace(-1, 1, 4096) * np.finfo(TYPES[real]).eps ** 0.5
    x = [np.pi / 2 + nearby, nearby, 0.5 + nearby, *[np.linspace(3, 20, 4096)] * 2]
    got = evaluate(queue, real, ["sin(x)", "cos(x)", "sinpi(x)", "erf(x)", "tanh(x)"], x, x)
    assert got.max(axis=1).tolist() == [1] * 5


@pytest.mark.parametrize(
    ("real", "code"), [("half", "ushort"), ("float", "uint"), ("double", "ulong")]
)
def test_nan_is_quiet_and_carries_its_code(queue, real, code):
    codes = [[0, 1, 200]]
    got = evaluate(queue, real, [f"nan(({code})x)"], codes, codes)
    quiet = np.array(NAN, got.dtype).view(f"u{got.itemsize}")
    assert (got.view(quiet.dtype) ^ quiet).tolist() == codes


# A call, its true value, the interval of x, and the error that docs/accuracy.md promises: relative,
# or absolute where the true value is below the last number.
NATIVE = {
    "native_recip(x)": (np.reciprocal, 1e-3, 1e3, 4e-7, 0),
    "native_divide(y, x)": (lambda x: 3 / x, 1e-3, 1e3, 4e-7, 0),
    "native_sqrt(x)": (np.sqrt, 1e-3, 1e3, 6e-7, 0),
    "native_rsqrt(x)": (lambda x: x**-0.5, 1e-3, 1e3, 6e-7, 0),
    "native_exp(x)": (np.exp, -80, 80, 1e-5, 0),
    "native_exp2(x)": (np.exp2, -120, 120, 1e-5, 0),
    "native_exp10(x)": (lambda x: 10**x, -35, 35, 1e-5, 0),
    "native_log(x)": (np.log, 1e-3, 10, 1e-5, 0),
    "native_log2(x)": (np.log2, 1e-3, 10, 1e-5, 0),
    "native_log10(x)": (np.log10, 1e-3, 10, 1e-5, 0),
    "native_powr(x, y)": (lambda x: x**3, 0, 10, 2e-5, 0),
    "native_sin(x)": (np.sin, -10, 10, 3e-6, 1),
    "native_cos(x)": (np.cos, -10, 10, 3e-6, 1),
    "native_tan(x)": (np.tan, -1.4, 1.4, 5e-6, 1),
}


def test_native_functions(queue):
    x = np.array([np.linspace(*row[1:3], 20_000) for row in NATIVE.values()], np.float32)
    got = evaluate(queue, "float", NATIVE, x, np.full_like(x, 3))
    for call, arguments, results in zip(NATIVE, x, got, strict=True):
        function, _, _, error, floor = NATIVE[call]
        expected = function(arguments.astype(float))
        assert np.all(abs(results - expected) <= error * np.maximum(abs(expected), floor)), call
