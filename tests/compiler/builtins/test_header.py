"""The constants and names of the header."""

import math

import numpy as np
import pytest

from tests.compiler.builtins import kit
from tests.support import run_kernel

CONSTANTS = {
    "E": math.e,
    "LOG2E": math.log2(math.e),
    "LOG10E": math.log10(math.e),
    "LN2": math.log(2),
    "LN10": math.log(10),
    "PI": math.pi,
    "PI_2": math.pi / 2,
    "PI_4": math.pi / 4,
    "1_PI": 1 / math.pi,
    "2_PI": 2 / math.pi,
    "2_SQRTPI": 2 / math.sqrt(math.pi),
    "SQRT2": math.sqrt(2),
    "SQRT1_2": math.sqrt(0.5),
}


def floating_macros(type, limits, letter):
    info = np.finfo(kit.TYPES[type])
    macros = {f"M_{name}{letter}": info.dtype.type(value) for name, value in CONSTANTS.items()}
    return macros | {
        f"{limits}_MAX": info.max,
        f"{limits}_MIN": info.smallest_normal,
        f"{limits}_EPSILON": info.eps,
        f"{limits}_DIG": info.precision,
        f"{limits}_MANT_DIG": info.nmant + 1,
        f"{limits}_MAX_EXP": info.maxexp,
        f"{limits}_MIN_EXP": info.minexp + 1,
        f"{limits}_MAX_10_EXP": math.floor(math.log10(info.max)),
        f"{limits}_MIN_10_EXP": math.ceil(math.log10(info.smallest_normal)),
        f"sizeof(M_PI{letter}) + sizeof({limits}_MAX)": 2 * info.dtype.itemsize,
    }


@pytest.mark.parametrize("version", ["1.1", "1.2", "3.0"])
def test_constants(queue, version):
    macros = floating_macros("half", "HALF", "_H")
    macros |= floating_macros("float", "FLT", "_F") | floating_macros("double", "DBL", "")
    for prefix, type in [("CHAR", "char"), ("SHRT", "short"), ("INT", "int"), ("LONG", "long")]:
        signed, unsigned = np.iinfo(kit.TYPES[type]), np.iinfo(kit.TYPES[f"u{type}"])
        macros |= {f"{prefix}_MIN": signed.min, f"{prefix}_MAX": signed.max}
        macros[f"U{prefix}_MAX"] = unsigned.max
    macros |= {"INFINITY": math.inf, "HUGE_VAL": math.inf, "NAN": math.nan}
    source = f"""{kit.PRELUDE}
        #pragma OPENCL EXTENSION cl_khr_fp64 : enable
        constant double values[] = {{{", ".join(f"(double)({name})" for name in macros)}}};
        kernel void read(global double *out) {{
            out[get_global_id(0)] = values[get_global_id(0)];
        }}"""
    out = np.zeros(len(macros))
    run_kernel(queue, source, out.size, None, out, options=f"-cl-std=CL{version}")
    for value, (name, expected) in zip(out, macros.items(), strict=True):
        np.testing.assert_allclose(value, float(expected), rtol=2**-52, err_msg=name)


def test_the_header_leaves_ordinary_names_to_the_program(queue):
    source = """
        typedef int image, rounding, T;
        int MIN(int BITS, int PURE) { return BITS + PURE; }
        kernel void add(global T *out) { *out = MIN(1, 2); }"""
    out = np.zeros(1, np.int32)
    run_kernel(queue, source, 1, None, out)
    assert out[0] == 3
