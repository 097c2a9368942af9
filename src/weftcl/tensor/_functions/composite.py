"""NumPy's element-wise functions that are short chains of the standard's, and so fuse."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from weftcl.tensor._functions import elementwise as each
from weftcl.tensor._functions import statistics
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._tensor import Tensor, as_tensor, together


def where(condition: Any, x1: Any = None, x2: Any = None, /, *, out: Tensor | None = None) -> Any:
    """`x1` where the condition holds, and `x2` elsewhere. With the condition alone, `nonzero`."""
    if x1 is None and x2 is None:
        return statistics.nonzero(condition)
    return each.where(condition, x1, x2, out=out)


def select(conditions: Sequence[Any], choices: Sequence[Any], /, default: Any = 0) -> Tensor:
    """The choice whose condition is the first to hold."""
    if not conditions or len(conditions) != len(choices):
        raise ValueError(f"{len(conditions)} conditions do not match {len(choices)} choices")
    result = default
    for condition, choice in zip(conditions[::-1], choices[::-1], strict=True):
        result = each.where(condition, choice, result)
    return as_tensor(result)


def isclose(
    a: Any, b: Any, /, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False
) -> Tensor:
    """Whether `abs(a - b) <= atol + rtol * abs(b)`, or both are the same infinity."""
    if isinstance(a, Tensor) and type(b) in (int, float):
        is_near = (abs(a - float(b)) <= atol + rtol * abs(b)) & math.isfinite(b)
        b_is_nan: Any = math.isnan(b)
    else:
        a, b = together(a, b)
        b = statistics.as_floating(b)
        is_near, b_is_nan = (abs(a - b) <= atol + rtol * abs(b)) & each.isfinite(b), each.isnan(b)
    result: Tensor = is_near | (a == b)
    return result | (each.isnan(a) & b_is_nan) if equal_nan else result


def allclose(
    a: Any, b: Any, /, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(statistics.all(isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a: Any, b: Any, /, equal_nan: bool = False) -> bool:
    """Whether the shapes and all the elements are equal."""
    a, b = together(a, b)
    if a.shape != b.shape:
        return False
    return bool(statistics.all((a == b) | (each.isnan(a) & each.isnan(b)) if equal_nan else a == b))


def nan_to_num(
    x: Tensor,
    /,
    copy: bool = True,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
) -> Tensor:
    """`x` with numbers for NaN and the infinities: by default 0 and the dtype's limits."""
    x = as_tensor(x)
    if not copy and not x._is_scalar:
        x[...] = nan_to_num(x, True, nan, posinf, neginf)
        return x
    if x.dtype.kind == "c":
        parts = (
            nan_to_num(f(x), nan=nan, posinf=posinf, neginf=neginf) for f in (each.real, each.imag)
        )
        return each.complex_of(*parts)
    if x.dtype.kind != "f":
        return x.clone()
    largest = float(np.finfo(x.dtype).max)
    result = each.where(isposinf(x), largest if posinf is None else posinf, x)
    result = each.where(isneginf(x), -largest if neginf is None else neginf, result)
    return astype(each.where(each.isnan(x), nan, result), x.dtype, copy=False)


def isposinf(x: Tensor, /) -> Tensor:
    """Whether each element is positive infinity."""
    return each.equal(x, math.inf)


def isneginf(x: Tensor, /) -> Tensor:
    """Whether each element is negative infinity."""
    return each.equal(x, -math.inf)


def angle(z: Tensor, /, deg: bool = False) -> Tensor:
    """The argument of each complex number."""
    z = statistics.as_floating(z)
    result = each.atan2(each.imag(z), each.real(z))
    return rad2deg(result) if deg else result


def deg2rad(x: Tensor, /) -> Tensor:
    """Degrees as radians."""
    return each.multiply(x, math.pi / 180)


def rad2deg(x: Tensor, /) -> Tensor:
    """Radians as degrees."""
    return each.multiply(x, 180 / math.pi)


radians, degrees = deg2rad, rad2deg


def fabs(x: Tensor, /) -> Tensor:
    """The absolute value, as a floating number."""
    return each.copysign(x, 1)


def heaviside(x1: Any, x2: Any, /) -> Tensor:
    """0 below zero, `x2` at zero and 1 above."""
    x1 = statistics.as_floating(x1)
    return each.where(x1 == 0, x2, each.maximum(each.sign(x1), 0))


def sinc(x: Tensor, /) -> Tensor:
    """`sin(pi x) / (pi x)`, and 1 at zero."""
    turn = math.pi * as_tensor(x)
    return each.where(turn == 0, 1, each.sin(turn) / turn)


def polyval(coefficients: Any, x: Any, /) -> Tensor:
    """A polynomial at `x`. The highest power's coefficient comes first."""
    coefficients, x = together(coefficients, x)
    result = each.where(True, False, x)
    for coefficient in coefficients:
        result = result * x + coefficient
    return result
