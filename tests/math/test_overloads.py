"""Each way of stamping out overloads gives what the scalar function gives, element by element."""

import numpy as np
import pytest

from tests.support import run_kernel
from tools.accuracy.functions import TYPES

ELEMENTS = 48

# `other` and `whole` point to a variable of x's type and to one of n's.
CALLS = [
    "floor(x)",
    "fdim(x, y)",
    "mad(x, y, x)",
    "ldexp(x, n)",
    "ldexp(x, 3)",
    "fmin(x, (REAL)1)",
    "fmax(x, (REAL)1)",
    "TO_REAL(ilogb(x))",
    "modf(x, other)",
    "(fract(x, other), *other)",
    "(frexp(x, whole), TO_REAL(*whole))",
    "(remquo(x, y, whole), TO_REAL(*whole))",
]


def results(queue, real, width, space, arguments):
    suffix = width if width > 1 else ""
    statements = "".join(
        f"STORE({call}, out + {row * ELEMENTS});\n" for row, call in enumerate(CALLS)
    )
    load = f"vload{width}(i, p)" if suffix else "p[i]"
    store = f"vstore{width}(value, i, p)" if suffix else "(p)[i] = value"
    storage = "private" if space == "generic" else space
    source = f"""
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        #define REAL {real}
        #define TO_REAL convert_{real}{suffix}
        #define LOAD(p) {load}
        #define STORE(value, p) {store}
        typedef {real}{suffix} reals;
        typedef int{suffix} ints;
        kernel void apply(global REAL *out, global REAL *xs, global REAL *ys, global int *ns,
                          global reals *global_reals, global ints *global_ints) {{
            size_t i = get_global_id(0);
            local reals local_reals[{ELEMENTS}];
            local ints local_ints[{ELEMENTS}];
            reals private_real;
            ints private_int;
            {space} reals *other = &{storage}_real{"" if storage == "private" else "s[i]"};
            {space} ints *whole = &{storage}_int{"" if storage == "private" else "s[i]"};
            reals x = LOAD(xs), y = LOAD(ys);
            ints n = LOAD(ns);
            {statements}
        }}"""
    out = np.zeros((len(CALLS), ELEMENTS), TYPES[real])
    scratch = [np.zeros(2 * ELEMENTS), np.zeros(2 * ELEMENTS)]
    count = ELEMENTS // width
    run_kernel(queue, source, count, None, out, *arguments, *scratch, options="-cl-std=CL3.0")
    return out


@pytest.mark.parametrize(
    ("real", "shapes"),
    [
        ("half", [(2, "local")]),
        ("float", [(3, "global"), (8, "private")]),
        ("double", [(4, "generic")]),
    ],
)
def test_vectors_and_address_spaces_agree_with_scalars(queue, real, shapes):
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-20, 20, (2, ELEMENTS)).astype(TYPES[real])
    arguments = [x, y, rng.integers(-5, 5, ELEMENTS, np.int32)]
    expected = results(queue, real, 1, "private", arguments)
    for width, space in shapes:
        np.testing.assert_array_equal(results(queue, real, width, space, arguments), expected)
