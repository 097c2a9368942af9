"""What each element-wise operation computes. NumPy's ufuncs decide the types."""

import operator
from typing import Any

import numpy as np

from weftcl.tensor._dtypes import DType, bool_, real_dtype
from weftcl.tensor._engine.loops import Operation, Rule

OPERATIONS: dict[str, Operation] = {}

# IEEE 754 fixes the result of most operations. For these it does so only with some dtype kinds.
_EXACT_KINDS = {
    **dict.fromkeys(("multiply", "square", "abs", "divide", "sign", "sqrt"), "biuf"),
    "floor_divide": "iu",
    "pow": "iu",
    "reciprocal": "f",
}
_ROUNDED_FREELY = (
    *("exp", "expm1", "log", "log1p", "log2", "log10"),
    *("sin", "cos", "tan", "asin", "acos", "atan"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)


def _define(
    name: str, rule: np.ufunc | Rule | None = None, *, is_exact: bool = True, **bodies: str
) -> None:
    exact = _EXACT_KINDS.get(name, "biufc") if is_exact else ""
    OPERATIONS[name] = Operation(name, rule or getattr(np, name), exact, None, **bodies)


def _unchanged(dtype: DType) -> tuple[DType, ...]:
    return dtype, dtype


def _component(dtype: DType) -> tuple[DType, ...]:
    return dtype, real_dtype(dtype)


def _choice(condition: Any, *choices: Any) -> tuple[DType, ...]:
    common = np.result_type(*(each if isinstance(each, np.dtype) else each() for each in choices))
    return bool_, common, common, common


# Signed overflow is undefined in OpenCL C, so integers wrap around in an unsigned type.
_define("add", b="a | b", iu="($U)a + ($U)b", fc="a + b")
_define("subtract", iu="($U)a - ($U)b", fc="a - b")
_define("multiply", b="a & b", iu="($U)a * ($U)b", f="a * b", c="${T}_multiply(a, b)")
_define("square", iu="($U)a * ($U)a", f="a * a", c="${T}_multiply(a, a)")
_define("negative", iu="-($U)a", fc="-a")
_define("positive", iufc="a")
_define("abs", bu="a", i="a < 0 ? -($U)a : ($U)a", f="fabs(a)", c="${T}_abs(a)")
_define("divide", f="a / b", c="${T}_divide(a, b)")
_define(
    "reciprocal",
    i="a == 1 || a == -1 ? a : 0",
    u="a == 1",
    f="1 / a",
    c="${T}_divide(($T)(1, 0), a)",
)
_define(
    "floor_divide",
    u="b == 0 ? 0 : a / b",
    i="""
    if (b == 0 || b == -1) return ($U)a * ($U)b;
    return a / b - (a % b != 0 && (a < 0) != (b < 0));""",
    f="""
    if (b == 0 || isinf(a) || isinf(b)) return a / b;
    const $T rest = fmod(a, b);
    const $T whole = rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));
    return whole == 0 ? copysign(whole, a / b) : whole;""",
)
_define(
    "remainder",
    u="b == 0 ? 0 : a % b",
    i="""
    if (b == 0 || b == -1) return 0;
    const $T rest = a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;""",
    f="""
    const $T rest = fmod(a, b);
    if (rest == 0) return copysign(rest, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;""",
)
_define(
    "pow",
    iu="""
    $U power = 1, base = a;
    for ($U bits = b; bits != 0; bits >>= 1, base *= base)
        if (bits & 1) power *= base;
    return power;""",
    f="pow(a, b)",
    c="${T}_pow(a, b)",
)
_define(
    "sign", u="a != 0", i="(a > 0) - (a < 0)", f="a != a ? a : (a > 0) - (a < 0)", c="${T}_sign(a)"
)
_define("maximum", biu="max(a, b)", f="a > b || a != a ? a : b")
_define("minimum", biu="min(a, b)", f="a < b || a != a ? a : b")

for _name in ("sqrt", *_ROUNDED_FREELY):
    _define(_name, is_exact=_name == "sqrt", f=f"{_name}(a)", c=f"${{T}}_{_name}(a)")
for _name in ("exp2", "cbrt"):
    _define(_name, is_exact=False, f=f"{_name}(a)")
for _name in ("atan2", "copysign", "hypot", "nextafter"):
    _define(_name, is_exact=_name == "copysign", f=f"{_name}(a, b)")
_define("fmod", u="b == 0 ? 0 : a % b", i="b == 0 || b == -1 ? 0 : a % b", f="fmod(a, b)")
_define("fmax", biu="max(a, b)", f="a > b || b != b ? a : b")
_define("fmin", biu="min(a, b)", f="a < b || b != b ? a : b")
_define(
    "logaddexp",
    is_exact=False,
    f="""
    const $T gap = a == b ? 0 : fabs(a - b);
    return fmax(a, b) + log1p(exp(-gap));""",
)
_define(
    "sigmoid",
    lambda dtype: np.exp.resolve_dtypes((dtype, None)),
    is_exact=False,
    f="""
    const $T small = exp(-fabs(a));
    return (a < 0 ? small : 1) / (1 + small);""",
)

for _name in ("ceil", "floor", "trunc"):
    _define(_name, _unchanged, biu="a", f=f"{_name}(a)")
_define("round", _unchanged, biu="a", fc="rint(a)")

_define("conj", iuf="a", c="($T)(a.x, -a.y)")
_define("real", _component, biuf="a", c="a.x")
_define("imag", _component, biuf="0", c="a.y")

_define("isfinite", biu="1", f="isfinite(a) != 0", c="all(isfinite(a))")
_define("isinf", biu="0", f="isinf(a) != 0", c="any(isinf(a))")
_define("isnan", biu="0", f="a != a", c="any(a != a)")
_define("signbit", f="signbit(a) != 0")

for _name, _sign, _complex in (
    ("equal", "==", {"c": "all(a == b)"}),
    ("not_equal", "!=", {"c": "any(a != b)"}),
    ("less", "<", {}),
    ("less_equal", "<=", {}),
    ("greater", ">", {}),
    ("greater_equal", ">=", {}),
):
    _mixed = f"a < 0 ? 0 {_sign} 1 : b < 0 ? 1 {_sign} 0 : (ulong)a {_sign} (ulong)b"
    _define(_name, None, is_exact=True, biuf=f"a {_sign} b", m=_mixed, **_complex)

for _name, _sign in (("and", "&"), ("or", "|"), ("xor", "^")):
    _define(f"bitwise_{_name}", biu=f"a {_sign} b")
    _define(f"logical_{_name}", lambda *dtypes: (bool_,) * 3, b=f"a {_sign} b")
_define("logical_not", lambda dtype: (bool_, bool_), b="!a")
_define("bitwise_invert", b="!a", iu="~a")
# OpenCL C takes the count modulo the width; NumPy shifts everything out.
_define("bitwise_left_shift", iu="($U)b < $BITS ? ($U)a << b : 0")
_define("bitwise_right_shift", u="b < $BITS ? a >> b : 0", i="a >> min(($U)b, ($U)($BITS - 1))")

_define(
    "complex",
    lambda real, imaginary: (real, real, np.result_type(real, 1j)),
    is_exact=False,
    f="(${T}2)(a, b)",
)
_define("where", _choice, biufc="a ? b : c")


def _floor_divide(a: Any, b: Any) -> Any:
    """Unlike NumPy's, the standard's is a plain division where an operand is infinite."""
    result = a // b
    if result.dtype.kind == "f" and (is_infinite := np.isinf(a) | np.isinf(b)).any():
        return np.where(is_infinite, np.divide(a, b, dtype=result.dtype), result)[()]
    return result


def _expm1(a: Any) -> Any:
    """NumPy's lacks the standard's special cases for complex numbers, which its `exp` has."""
    if a.dtype.kind != "c":
        return np.expm1(a)
    return np.where(np.isfinite(a) & (a != 0), np.expm1(a), np.exp(a) - 1)[()].copy()


def _complex_of(real: Any, imaginary: Any) -> Any:
    result = np.empty(np.broadcast(real, imaginary).shape, np.result_type(real, imaginary, 1j))
    result.real, result.imag = real, imaginary
    return result


def _complex_product(a: Any, b: Any) -> Any:
    """With the kernel's bits. NumPy's own may fuse a multiplication with an addition."""
    dtype = np.result_type(a, b)
    a, b = np.asarray(a, dtype), np.asarray(b, dtype)
    return _complex_of(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def _complex_size(a: Any) -> Any:
    """With the bits of `abs` in complex.cl."""
    x, y, real = abs(a.real), abs(a.imag), a.real.dtype.type
    large, reach = np.fmax(x, y), real(2) ** (50 if real is np.float32 else 500)
    shrink = real(2) ** (-100 if real is np.float32 else -600)
    if np.all((large <= reach) & ((large >= 1 / reach) | (large == 0))):
        return np.sqrt(x * x + y * y)
    scale = np.where(large > reach, shrink, np.where(large < 1 / reach, 1 / shrink, 1))
    x, y = x * scale, y * scale
    return np.where(np.isinf(large), large, np.sqrt(x * x + y * y) / scale)


OPERATIONS["abs"].complex_host = _complex_size
OPERATIONS["multiply"].complex_host = _complex_product
OPERATIONS["square"].complex_host = lambda a: _complex_product(a, a)

# On single numbers, an operator is ten times as fast as its ufunc.
for _name, _function in {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": _floor_divide,
    "remainder": operator.mod,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "bitwise_left_shift": operator.lshift,
    "bitwise_right_shift": operator.rshift,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "negative": operator.neg,
    "expm1": _expm1,
    "complex": _complex_of,
}.items():
    OPERATIONS[_name].eager = _function
