"""convert_*, in every rounding mode, with and without saturation."""

import numpy as np
import pytest

from tests.compiler.builtins import kit, rounding


def conversions(x):
    for mode in ("", *rounding.MODES):
        for type in kit.FLOATS:
            yield f"convert_{type}@{mode}(x)", rounding.to_float(x, type, mode)
        for type in kit.INTEGERS:
            yield f"convert_{type}@{mode}(x)", rounding.to_integer(x, type, mode, False)
            yield f"convert_{type}@_sat{mode}(x)", rounding.to_integer(x, type, mode, True)


@pytest.mark.parametrize("type", kit.TYPES)
def test_every_scalar_conversion(queue, type):
    x = rounding.near_boundaries(type)
    kit.check(queue, 1, {"x": x}, dict(conversions(x)))


@pytest.mark.overloads(kit.TYPES, widths=(16, 8, 4, 3, 2))
def test_vector_conversions(queue, type, width, every_overload):
    x = rounding.near_boundaries(type)
    step = 1 if every_overload else 4 * width + 1
    kit.check(queue, width, {"x": x}, dict(list(conversions(x))[width % step :: step]))


def test_routines_for_processors_without_half_instructions(queue):
    routines = """
        float __extendhfsf2(half);
        half __truncsfhf2(float);
        half __truncdfhf2(double);"""
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    floats = np.resize(rounding.near_boundaries("float"), halves.size)
    doubles = np.resize(rounding.near_boundaries("double"), halves.size)
    expected = {
        "__extendhfsf2(h)": halves.astype(np.float32),
        "__truncsfhf2(f)": rounding.to_float(floats, "half", ""),
        "__truncdfhf2(d)": rounding.to_float(doubles, "half", ""),
        "(half)d": rounding.to_float(doubles, "half", ""),
    }
    kit.check(queue, 1, {"h": halves, "f": floats, "d": doubles}, expected, routines)
