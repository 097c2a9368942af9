"""Integer functions, against Python's integers."""

import numpy as np
import pytest

from tests.compiler.builtins import kit


def references(type):
    """For each expression, a function of x, y and z that gives its value before wrapping."""
    info = np.iinfo(kit.TYPES[type])
    bits, size = info.bits, 2**info.bits

    def saturate(value):
        return min(max(value, info.min), info.max)

    same_type = {
        "min(x, y)": lambda x, y, z: min(x, y),
        "max(x, y)": lambda x, y, z: max(x, y),
        "clamp(x, min(y, z), max(y, z))": lambda x, y, z: sorted([x, y, z])[1],
        f"clamp(x, ({type})2, ({type})90)": lambda x, y, z: min(max(x, 2), 90),
        f"max(min(x, ({type})70), ({type})3)": lambda x, y, z: min(max(x, 3), 70),
        "add_sat(x, y)": lambda x, y, z: saturate(x + y),
        "sub_sat(x, y)": lambda x, y, z: saturate(x - y),
        "mad_sat(x, y, z)": lambda x, y, z: saturate(x * y + z),
        "hadd(x, y)": lambda x, y, z: (x + y) >> 1,
        "rhadd(x, y)": lambda x, y, z: (x + y + 1) >> 1,
        "mul_hi(x, y)": lambda x, y, z: x * y >> bits,
        "mad_hi(x, y, z)": lambda x, y, z: (x * y >> bits) + z,
        "popcount(x)": lambda x, y, z: (x % size).bit_count(),
        "clz(x)": lambda x, y, z: bits - (x % size).bit_length(),
        "ctz(x)": lambda x, y, z: (x & -x or size).bit_length() - 1,
        "rotate(x, y)": lambda x, y, z: x % size * (size + 1) << y % bits >> bits,
    }
    if bits == 32:
        same_type["mul24(x >> 8, y >> 8)"] = lambda x, y, z: (x >> 8) * (y >> 8)
        same_type["mad24(x >> 8, y >> 8, z)"] = lambda x, y, z: (x >> 8) * (y >> 8) + z
    yield from ((call, info.dtype, function) for call, function in same_type.items())
    yield "abs(x)", kit.unsigned_like(type), lambda x, y, z: abs(x)
    yield "abs_diff(x, y)", kit.unsigned_like(type), lambda x, y, z: abs(x - y)
    if bits < 64:
        call = f"upsample(x, as_u{type.removeprefix('u')}@(y))"
        yield call, f"{info.kind}{bits // 4}", lambda x, y, z: x * size + y % size


@pytest.mark.overloads(kit.INTEGERS, widths=(1, 8, 3, 1, 4, 1, 1, 2))
def test_integer_functions(queue, type, width):
    x, y, z = kit.samples(type, 3)
    expected = {
        call: kit.wrap(map(function, x.tolist(), y.tolist(), z.tolist()), dtype)
        for call, dtype, function in references(type)
    }
    kit.check(queue, width, {"x": x, "y": y, "z": z}, expected)
