"""Integer operations, and math functions within the errors that OpenCL allows."""

import numpy as np

from weftcl.selftest.trial import Skip, Trial

_FUNCTIONS = {
    "sqrt": (np.sqrt, 3),
    "exp": (np.exp, 3),
    "log": (np.log, 3),
    "sin": (np.sin, 4),
    "cos": (np.cos, 4),
}
"""NumPy's function, and the most ULPs that the specification allows for a float or a double."""


def check_integers(trial: Trial) -> None:
    source = """
    kernel void integers(global const int *left, global const int *right, global int4 *out) {
        int i = get_global_id(0), a = left[i], b = right[i];
        out[i] = (int4)(a / b, a % b, mul_hi(a, b), add_sat((short)a, (short)b));
    }"""
    rng = np.random.default_rng(0)
    a = rng.integers(1 - 2**31, 2**31, 1000, np.int32)
    b = rng.integers(-(2**15), 2**15, 1000, np.int32) | 1
    out = np.zeros((1000, 4), np.int32)
    trial.run(source, a.shape, None, a, b, out)
    remainders = np.fmod(a, b)
    results = {
        "a / b": (a - remainders) // b,
        "a % b": remainders,
        "mul_hi": a.astype(np.int64) * b >> 32,
        "add_sat": np.clip(a.astype(np.int16) + b, -(2**15), 2**15 - 1),
    }
    for (name, expected), actual in zip(results.items(), out.T, strict=True):
        trial.expect_numbers(name, expected=expected, actual=actual)


def check_float(trial: Trial) -> None:
    _check_functions(trial, "float", np.float32, reference_error=0)


def check_double(trial: Trial) -> None:
    if "cl_khr_fp64" not in trial.device.extensions.split():
        raise Skip("the device has no cl_khr_fp64")
    _check_functions(trial, "double", np.float64, reference_error=1)


def _check_functions(
    trial: Trial, name: str, dtype: type[np.floating], reference_error: int
) -> None:
    """The reference is in double precision, so for doubles its own error counts too."""
    stores = "".join(f"*row++ = {function}(x);" for function in _FUNCTIONS)
    source = f"""
    #ifdef cl_khr_fp64
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    #endif
    kernel void functions(global const {name} *in, global {name} *out) {{
        {name} x = in[get_global_id(0)];
        global {name} *row = out + {len(_FUNCTIONS)} * get_global_id(0);
        {stores}
    }}"""
    x = np.geomspace(1e-3, 80, 1000).astype(dtype)
    out = np.zeros((x.size, len(_FUNCTIONS)), dtype)
    trial.run(source, x.shape, None, x, out)
    for (function, (reference, ulps)), actual in zip(_FUNCTIONS.items(), out.T, strict=True):
        expected = reference(x.astype(np.float64))
        what = f"{function}({name})"
        trial.expect_numbers(what, expected=expected, actual=actual, ulps=ulps + reference_error)
