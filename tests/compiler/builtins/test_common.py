"""Common and geometric functions, against long double."""

import numpy as np
import pytest

from tests.compiler.builtins import kit


def assert_within(actual, exact, allowed, label):
    with np.errstate(all="ignore"):
        rounded = exact.astype(actual.dtype)
        good = (abs(actual - exact) <= allowed) | (actual == rounded)
    good |= np.isnan(actual) & np.isnan(exact)
    assert good.all(), f"{label} is {actual[~good][0]!r}, not {exact[~good][0]!r}"


def ulp(exact, dtype):
    info = np.finfo(dtype)
    exponent = np.frexp(np.fmax(np.fmin(abs(exact), info.max), info.smallest_normal))[1]
    return np.ldexp(np.longdouble(1), exponent - 1 - info.nmant)


def moderate(type, operands):
    rng = np.random.default_rng(1)
    return rng.uniform(-4, 4, (operands, kit.COUNT)).astype(kit.TYPES[type])


@pytest.mark.overloads(kit.FLOATS, widths=(2, 1, 3))
def test_exact_common_functions(queue, type, width):
    x, y = kit.samples(type, 2)
    zero, one = x.dtype.type(0), x.dtype.type(1)
    undefined = np.isnan(x) | np.isnan(y)
    expected = {
        "min(x, y)": np.ma.array(np.where(y < x, y, x), mask=undefined),
        "max(x, y)": np.ma.array(np.where(x < y, y, x), mask=undefined),
        f"clamp(x, ({type})-3, ({type})1)": np.fmin(np.fmax(x, -3 * one), one),
        "step(x, y)": np.where(y < x, zero, one),
        f"step(({type})1, y)": np.where(y < 1, zero, one),
        "sign(x)": np.where(np.isnan(x), zero, np.where(x == 0, x, np.sign(x))),
    }
    kit.check(queue, width, {"x": x, "y": y}, expected)


@pytest.mark.overloads(kit.FLOATS, widths=(1, 4, 2))
def test_rounded_common_functions(queue, type, width):
    inputs = dict(zip("xyz", moderate(type, 3), strict=True))
    x, y, z = (array.astype(np.longdouble) for array in inputs.values())
    dtype, pi = kit.TYPES[type], 4 * np.arctan(np.longdouble(1))
    t = np.clip((x + 1) / 3, 0, 1)
    epsilon = np.finfo(dtype).eps
    cases = {
        "degrees(x)": (x * 180 / pi, 2 * ulp(x * 180 / pi, dtype)),
        "radians(x)": (x * pi / 180, 2 * ulp(x * pi / 180, dtype)),
        f"mix(x, y, fabs(z) / ({type})4)": (x + (y - x) * abs(z) / 4, 8 * epsilon),
        f"mix(x, y, ({type})0.25)": (x + (y - x) / 4, 8 * epsilon),
        f"smoothstep(({type})-1, ({type})2, x)": (t * t * (3 - 2 * t), 4 * epsilon),
    }
    for call, actual in kit.evaluate(queue, width, inputs, dict.fromkeys(cases, dtype)).items():
        assert_within(actual, *cases[call], call)


@pytest.mark.parametrize(
    ("type", "width"), [("float", 1), ("float", 3), ("float", 4), ("double", 2), ("half", 4)]
)
def test_lengths_neither_overflow_nor_vanish(queue, type, width):
    dtype = kit.TYPES[type]
    info = np.finfo(dtype)
    # First come vectors of every mix of edge values, then vectors of every scale.
    edges = np.stack([*kit.samples(type, min(width, 3)), np.zeros(kit.COUNT, dtype)])[:width].T
    scales = np.linspace(info.minexp - info.nmant, info.maxexp - 3, kit.COUNT).astype(int)
    x = np.concatenate([edges, np.ldexp(moderate(type, width), scales).T])
    wide = x.astype(np.longdouble)
    with np.errstate(all="ignore"):
        length = np.sqrt((wide**2).sum(axis=1, keepdims=True))
        infinite = np.isinf(wide).any(axis=1, keepdims=True)
        direction = np.where(infinite, np.where(np.isinf(wide), np.sign(wide), 0 * wide), wide)
        unit = direction / np.sqrt((direction**2).sum(axis=1, keepdims=True))
    lengths = np.repeat(length, width)
    cases = {
        f"({type}@)length(x)": (lengths, 2.75 + width / 2),
        f"({type}@)distance(x, ({type}@)0)": (lengths, 2.5 + 2 * width),
        "normalize(x)": (np.where(length == 0, wide, unit).ravel(), 2 + width),
    }
    results = kit.evaluate(queue, width, {"x": x.ravel()}, dict.fromkeys(cases, dtype))
    for call, (exact, ulps) in cases.items():
        assert_within(results[call], exact, ulps * ulp(exact, dtype), call)


@pytest.mark.parametrize(("type", "width"), [("float", 3), ("double", 4), ("half", 3)])
def test_products(queue, type, width):
    inputs = dict(zip("xy", moderate(type, 2), strict=True))
    x, y = (array.astype(np.longdouble).reshape(-1, width) for array in inputs.values())
    cross = np.zeros_like(x)
    cross[:, :3] = np.cross(x[:, :3], y[:, :3])
    allowed = 16 * (2 * width - 1) * np.finfo(kit.TYPES[type]).eps
    cases = {
        f"({type}@)dot(x, y)": (np.repeat((x * y).sum(axis=1), width), allowed),
        "cross(x, y)": (cross.ravel(), allowed),
        "cross(x, x)": (0 * cross.ravel(), 0),
    }
    if type == "float":
        length = np.repeat(np.linalg.norm(x, axis=1), width)
        distance = np.repeat(np.linalg.norm(x - y, axis=1), width)
        cases["(float@)fast_length(x)"] = (length, length / 2**10)
        cases["(float@)fast_distance(x, y)"] = (distance, distance / 2**10)
        cases["fast_normalize(x)"] = (x.ravel() / length, 2**-10)
        cases["fast_normalize(x - x)"] = (0 * length, 0)
    results = kit.evaluate(queue, width, inputs, dict.fromkeys(cases, kit.TYPES[type]))
    for call, actual in results.items():
        assert_within(actual, *cases[call], call)
