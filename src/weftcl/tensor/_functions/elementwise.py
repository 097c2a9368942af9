"""Element-wise functions. Each broadcasts, promotes as NumPy does, and accepts `out=`."""

from math import inf
from typing import Any, Protocol

import numpy as np

from weftcl.tensor._engine import fusion
from weftcl.tensor._engine.expression import Loop
from weftcl.tensor._engine.loops import Operation, conversion
from weftcl.tensor._engine.operations import OPERATIONS
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._tensor import Tensor, as_tensor, together

_PYTHON_NUMBERS = (bool, int, float, complex)


class _Unary(Protocol):
    def __call__(self, x: Any, /, *, out: Tensor | None = None) -> Tensor: ...


class _Binary(Protocol):
    def __call__(self, x1: Any, x2: Any, /, *, out: Tensor | None = None) -> Tensor: ...


def apply(operation: Operation | Loop, *operands: Any, out: Tensor | None = None) -> Tensor:
    """`operation` on tensors, numbers and host data."""
    if out is not None and not isinstance(out, Tensor):
        raise TypeError(f"out must be a Tensor, not {type(out).__name__}")
    if any(type(each) is not Tensor for each in operands):
        operands = _on_one_device(operands, out)
    if out is None:
        return fusion.defer(Tensor, operation, operands)
    fusion.update(out, operation, operands)
    return out


def _on_one_device(operands: tuple[Any, ...], out: Tensor | None) -> tuple[Any, ...]:
    """Numbers stay numbers, unless there is nothing else."""
    is_array = [
        type(each) not in _PYTHON_NUMBERS and not isinstance(each, np.number | np.bool)
        for each in operands
    ]
    is_array[0] |= not any(is_array)
    arrays = [each for each, chosen in zip(operands, is_array, strict=True) if chosen]
    tensors = iter(together(*arrays) if out is None else together(*arrays, out))
    return tuple(
        next(tensors) if chosen else each for each, chosen in zip(operands, is_array, strict=True)
    )


def _name(function: Any, name: str) -> None:
    function.__name__ = function.__qualname__ = name
    function.__module__ = "weftcl.tensor"
    function.__doc__ = f"`{name}` of each element, as in the array API standard."


def _unary(name: str) -> _Unary:
    operation = OPERATIONS[name]

    def function(x: Any, /, *, out: Tensor | None = None) -> Tensor:
        if type(x) is Tensor and out is None:
            return fusion.defer(Tensor, operation, (x,))
        return apply(operation, x, out=out)

    _name(function, name)
    return function


def _binary(name: str) -> _Binary:
    def function(x1: Any, x2: Any, /, *, out: Tensor | None = None) -> Tensor:
        return apply(OPERATIONS[name], x1, x2, out=out)

    _name(function, name)
    return function


def _comparison(name: str) -> _Binary:
    def function(x1: Any, x2: Any, /, *, out: Tensor | None = None) -> Tensor:
        return apply(OPERATIONS[name], _comparable(x1, x2), _comparable(x2, x1), out=out)

    _name(function, name)
    return function


def _comparable(number: Any, other: Any) -> Any:
    """An int that the other side's dtype cannot hold compares as an infinity does."""
    if type(number) is int and isinstance(other, Tensor) and other.dtype.kind in "iu":
        limits = np.iinfo(other.dtype)
        if not limits.min <= number <= limits.max:
            return np.float32(inf if number > 0 else -inf)
    return number


def pow(x1: Any, x2: Any, /, *, out: Tensor | None = None) -> Tensor:
    """`x1` to the power `x2`."""
    kind = x1.dtype.kind if isinstance(x1, Tensor) else ""
    if type(x2) in (int, float) and x2 == 2 and kind == "f":
        return square(x1, out=out)
    if isinstance(x2, int | np.integer) and x2 < 0 and kind in ("b", "i", "u"):
        raise ValueError(f"integers cannot be raised to the negative power {x2}")
    return apply(OPERATIONS["pow"], x1, x2, out=out)


def where(condition: Any, x1: Any, x2: Any, /, *, out: Tensor | None = None) -> Tensor:
    """`x1` where the condition holds, and `x2` elsewhere."""
    return apply(OPERATIONS["where"], condition, x1, x2, out=out)


def clip(x: Any, /, min: Any = None, max: Any = None, *, out: Tensor | None = None) -> Tensor:
    """`x` limited to a range. A bound of None is no bound."""
    x = result = as_tensor(x)
    limits = np.iinfo(x.dtype) if x.dtype.kind in "iu" else None
    if min is not None and not (limits and type(min) is int and min < limits.min):
        result = maximum(result, min)
    if max is not None and not (limits and type(max) is int and max > limits.max):
        result = minimum(result, max)
    if result.dtype.kind == x.dtype.kind:
        result = astype(result, x.dtype, copy=False)
    if out is None:
        return x.clone() if result is x else result
    return apply(conversion(result.dtype, result.dtype), result, out=out)


def addcmul(x: Any, a: Any, b: Any, /, *, value: Any = 1, out: Tensor | None = None) -> Tensor:
    """`x + value * a * b`."""
    return add(x, multiply(multiply(a, value), b), out=out)


def addcdiv(x: Any, a: Any, b: Any, /, *, value: Any = 1, out: Tensor | None = None) -> Tensor:
    """`x + value * a / b`."""
    return add(x, divide(multiply(a, value), b), out=out)


abs = _unary("abs")
acos = _unary("acos")
acosh = _unary("acosh")
asin = _unary("asin")
asinh = _unary("asinh")
atan = _unary("atan")
atanh = _unary("atanh")
bitwise_invert = _unary("bitwise_invert")
ceil = _unary("ceil")
conj = _unary("conj")
cos = _unary("cos")
cosh = _unary("cosh")
exp = _unary("exp")
expm1 = _unary("expm1")
floor = _unary("floor")
imag = _unary("imag")
isfinite = _unary("isfinite")
isinf = _unary("isinf")
isnan = _unary("isnan")
log = _unary("log")
log1p = _unary("log1p")
log2 = _unary("log2")
log10 = _unary("log10")
logical_not = _unary("logical_not")
negative = _unary("negative")
positive = _unary("positive")
real = _unary("real")
reciprocal = _unary("reciprocal")
round = _unary("round")
sigmoid = _unary("sigmoid")
sign = _unary("sign")
signbit = _unary("signbit")
sin = _unary("sin")
sinh = _unary("sinh")
sqrt = _unary("sqrt")
square = _unary("square")
tan = _unary("tan")
tanh = _unary("tanh")
trunc = _unary("trunc")

add = _binary("add")
atan2 = _binary("atan2")
bitwise_and = _binary("bitwise_and")
bitwise_left_shift = _binary("bitwise_left_shift")
bitwise_or = _binary("bitwise_or")
bitwise_right_shift = _binary("bitwise_right_shift")
bitwise_xor = _binary("bitwise_xor")
copysign = _binary("copysign")
divide = _binary("divide")
floor_divide = _binary("floor_divide")
hypot = _binary("hypot")
logaddexp = _binary("logaddexp")
logical_and = _binary("logical_and")
logical_or = _binary("logical_or")
logical_xor = _binary("logical_xor")
maximum = _binary("maximum")
minimum = _binary("minimum")
multiply = _binary("multiply")
nextafter = _binary("nextafter")
remainder = _binary("remainder")
subtract = _binary("subtract")

equal = _comparison("equal")
greater = _comparison("greater")
greater_equal = _comparison("greater_equal")
less = _comparison("less")
less_equal = _comparison("less_equal")
not_equal = _comparison("not_equal")
