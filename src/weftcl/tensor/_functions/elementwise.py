"""Element-wise functions. Each broadcasts, promotes as NumPy does, and accepts `out=`."""

from math import inf
from typing import Any, Protocol

import numpy as np

from weftcl.tensor._engine import eager, fusion, reduction, writes
from weftcl.tensor._engine.expression import Loop
from weftcl.tensor._engine.host import download
from weftcl.tensor._engine.loops import Operation, conversion
from weftcl.tensor._engine.operations import OPERATIONS
from weftcl.tensor._engine.variable import Variable
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._runtime.commands import quietly
from weftcl.tensor._runtime.runtime import LOCK
from weftcl.tensor._tensor import Tensor, as_tensor, from_host, holding, relaid, together

_PYTHON_NUMBERS = (bool, int, float, complex, Variable)
_DIRECT = {Tensor, *_PYTHON_NUMBERS, np.float32, np.float64, np.int64}


class _Unary(Protocol):
    def __call__(self, x: Any, /, *, out: Tensor | None = None) -> Tensor: ...


class _Binary(Protocol):
    def __call__(self, x1: Any, x2: Any, /, *, out: Tensor | None = None) -> Tensor: ...


def apply(operation: Operation | Loop, *operands: Any, out: Tensor | None = None) -> Tensor:
    """`operation` on tensors, numbers and host data."""
    if out is not None and not isinstance(out, Tensor):
        raise TypeError(f"out must be a Tensor, not {type(out).__name__}")
    kinds = set(map(type, operands))
    if Tensor not in kinds or not kinds <= _DIRECT:
        operands = _on_one_device(operands, out)
    return _applied(operation, operands, out)


def _applied(operation: Operation | Loop, operands: tuple[Any, ...], out: Tensor | None) -> Tensor:
    found = eager.computed(operation, operands) if type(operation) is Operation else None
    if out is None:
        return holding(found[1], found[0]) if found else fusion.defer(Tensor, operation, operands)
    with LOCK:
        if found and np.can_cast(found[1].dtype, out.dtype, "same_kind"):
            source, result = found
            is_current = out._epoch is source._runtime.epoch and out.shape == result.shape
            if is_current and eager.is_free_to_write(out) and out._array.flags.writeable:
                quietly(np.copyto, out._array, result)
                return out
            operation, operands = conversion(result.dtype, result.dtype), (holding(result, source),)
        writes.update(out, operation, operands)
    return out


def _on_one_device(operands: tuple[Any, ...], out: Tensor | None) -> tuple[Any, ...]:
    """Numbers stay numbers, unless there is nothing else."""
    is_array = [
        type(each) not in _PYTHON_NUMBERS and not isinstance(each, np.number | np.bool)
        for each in operands
    ]
    if not any(is_array):  # One must carry the device. A weak one would change the promotion.
        strong = [isinstance(each, np.generic) for each in operands]
        is_array[strong.index(True) if any(strong) else 0] = True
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
        if type(x) is not Tensor or out is not None:
            return apply(operation, x, out=out)
        return _applied(operation, (x,), None)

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
    is_tiny = type(number) is int and 0 <= number < 128
    if number.__class__ is int and not is_tiny and _is_integral(other):
        limits = np.iinfo(other.dtype)
        if not limits.min <= number <= limits.max:
            return np.float32(inf if number > 0 else -inf)
    return number


def _is_integral(x: Any) -> bool:
    return isinstance(x, Tensor) and x.dtype.kind in "iu"


def pow(x1: Any, x2: Any, /, *, out: Tensor | None = None) -> Tensor:
    """`x1` to the power `x2`."""
    kind = x1.dtype.kind if isinstance(x1, Tensor) else ""
    if x2.__class__ in (int, float) and kind and kind in "fc":
        if x2 == 2:
            return square(x1, out=out)
        if kind == "f" and x2 in (0.5, -1):  # as NumPy does
            return sqrt(x1, out=out) if x2 == 0.5 else reciprocal(x1, out=out)
        # Multiplying is many times faster than `pow`, and as accurate for so few factors.
        if x2.__class__ is int and 2 < x2 <= 4 and x1.dtype != np.float16:
            return multiply(square(x1), x1, out=out) if x2 == 3 else square(square(x1), out=out)
        if type(x2) in (int, float):
            return apply(OPERATIONS["pow"], x1, x2, out=out)
    operands = _on_one_device((x1, x2), out)
    if all(_kind(each) in "biu" for each in operands) and _has_negatives(operands[1]):
        power = operands[1] if isinstance(operands[1], int | np.integer) else "in a tensor"
        raise ValueError(f"integers cannot be raised to the negative power {power}")
    return apply(OPERATIONS["pow"], *operands, out=out)


def _kind(operand: Any) -> str:
    return operand.dtype.kind if isinstance(operand, Tensor) else np.dtype(operand.__class__).kind


def _has_negatives(x: Any) -> bool:
    """For a tensor, this takes a wait."""
    if not isinstance(x, Tensor):
        return bool(x < 0)
    if x.dtype.kind != "i" or x.size == 0:
        return False
    if (array := eager.small_array(x)) is not None:
        return bool(array.min() < 0)
    with LOCK:
        axes = tuple(range(x.ndim))
        lowest = reduction.reduce(x._runtime, "min", fusion.value_of(x), axes)
    return bool(download(lowest).item() < 0)


def real(x: Any, /, *, out: Tensor | None = None) -> Tensor:
    """The real parts, as a view."""
    x = as_tensor(x)
    if out is not None or (x.dtype.kind == "c" and x._is_scalar):
        return apply(OPERATIONS["real"], x, out=out)
    return relaid(x, lambda view: view.component(0)) if x.dtype.kind == "c" else x


def imag(x: Any, /, *, out: Tensor | None = None) -> Tensor:
    """The imaginary parts, as a view. Those of real numbers are zeros that cannot be written."""
    x = as_tensor(x)
    if out is not None or x._is_scalar:
        return apply(OPERATIONS["imag"], x, out=out)
    if x.dtype.kind == "c":
        return relaid(x, lambda view: view.component(1))
    return relaid(from_host(0, x._runtime, x.dtype), lambda view: view.broadcast(x.shape))


def complex_of(real: Tensor, imaginary: Tensor) -> Tensor:
    return apply(OPERATIONS["complex"], real, imaginary)


def round(x: Any, /, decimals: int = 0, *, out: Tensor | None = None) -> Tensor:
    """Each element rounded to so many decimals. A half goes to the even neighbour."""
    x = as_tensor(x)
    if decimals == 0 or (decimals > 0 and x.dtype.kind in "biu"):
        return apply(OPERATIONS["round"], x, out=out)
    if x.dtype.kind == "c":
        return positive(complex_of(round(real(x), decimals), round(imag(x), decimals)), out=out)
    if decimals > 0:
        return divide(round(x * 10.0**decimals), 10.0**decimals, out=out)
    return positive(astype(round(x / 10.0**-decimals) * 10.0**-decimals, x.dtype), out=out)


def rint(x: Any, /, *, out: Tensor | None = None) -> Tensor:
    """The nearest whole number, in a floating dtype."""
    x = as_tensor(x)
    dtype = x._runtime.nearest_dtype(np.rint.resolve_dtypes((x.dtype, None))[0])
    return round(astype(x, dtype, copy=False), out=out)


def divmod(x1: Any, x2: Any, /) -> tuple[Tensor, Tensor]:
    """`floor_divide` and `remainder`."""
    return floor_divide(x1, x2), remainder(x1, x2)


def where(condition: Any, x1: Any, x2: Any, /, *, out: Tensor | None = None) -> Tensor:
    """`x1` where the condition holds, and `x2` elsewhere."""
    return apply(OPERATIONS["where"], condition, x1, x2, out=out)


def clip(x: Any, /, min: Any = None, max: Any = None, *, out: Tensor | None = None) -> Tensor:
    """`x` limited to a range. A bound of None is no bound."""
    x = result = as_tensor(x)
    is_plain = out is None and x.dtype.kind == "f" and {type(min), type(max)} <= {int, float}
    if is_plain and (array := eager.small_array(x)) is not None:
        return holding(quietly(array.clip, min, max), x)
    limits = np.iinfo(x.dtype) if x.dtype.kind in "iu" else None
    if min is not None and not (limits and min.__class__ is int and min < limits.min):
        result = maximum(result, min)
    if max is not None and not (limits and max.__class__ is int and max > limits.max):
        result = minimum(result, max)
    if result.dtype.kind == x.dtype.kind:
        result = astype(result, x.dtype, copy=False)
    if out is None:
        return x.clone() if result is x else result
    return logical_or(result, False, out=out) if result.dtype == bool else positive(result, out=out)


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
cbrt = _unary("cbrt")
ceil = _unary("ceil")
conj = _unary("conj")
cos = _unary("cos")
cosh = _unary("cosh")
exp = _unary("exp")
exp2 = _unary("exp2")
expm1 = _unary("expm1")
floor = _unary("floor")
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
reciprocal = _unary("reciprocal")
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
fmax = _binary("fmax")
fmin = _binary("fmin")
fmod = _binary("fmod")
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

# NumPy's older names.
absolute, around, conjugate, invert, mod, power = abs, round, conj, bitwise_invert, remainder, pow
arccos, arccosh, arcsin, arcsinh, arctan, arctanh = acos, acosh, asin, asinh, atan, atanh
arctan2, fix, true_divide = atan2, trunc, divide
bitwise_not, left_shift, right_shift = bitwise_invert, bitwise_left_shift, bitwise_right_shift
