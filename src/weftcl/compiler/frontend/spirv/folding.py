"""Evaluate OpSpecConstantOp, for the lengths of arrays and the initial values of variables.

These take integers and addresses. All else is computed by the function that uses it.
"""

import operator
from collections.abc import Callable, Sequence

from weftcl.compiler.frontend.spirv.types import I8, I32, Type, Value, constant, signed


def _quotient(x: int, y: int) -> int:
    return y and abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


_COMPARISONS = {
    "LessThan": operator.lt,
    "GreaterThan": operator.gt,
    "LessThanEqual": operator.le,
    "GreaterThanEqual": operator.ge,
}
_UNSIGNED: dict[str, Callable[..., int]] = {
    **{f"U{name}": compare for name, compare in _COMPARISONS.items()},
    **dict.fromkeys(("IEqual", "LogicalEqual"), operator.eq),
    **dict.fromkeys(("INotEqual", "LogicalNotEqual"), operator.ne),
    **dict.fromkeys(("BitwiseAnd", "LogicalAnd"), operator.and_),
    **dict.fromkeys(("BitwiseOr", "LogicalOr"), operator.or_),
    **dict.fromkeys(("Not", "LogicalNot"), operator.invert),
    "BitwiseXor": operator.xor,
    "UConvert": operator.pos,
    "SNegate": operator.neg,
    "IAdd": operator.add,
    "ISub": operator.sub,
    "IMul": operator.mul,
    "UDiv": _quotient,
    "UMod": lambda x, y: y and x % y,
    "ShiftLeftLogical": lambda x, y: x << y % 64,
    "ShiftRightLogical": lambda x, y: x >> y % 64,
}
_SIGNED: dict[str, Callable[..., int]] = {
    **{f"S{name}": compare for name, compare in _COMPARISONS.items()},
    "SConvert": operator.pos,
    "SDiv": _quotient,
    "SRem": lambda x, y: x - y * _quotient(x, y),
    "SMod": lambda x, y: y and x % y,
    "ShiftRightArithmetic": lambda x, y: x >> y % 64,
}
_UNARY = ("Not", "LogicalNot", "UConvert", "SConvert", "SNegate")
_POINTER_CASTS = (
    "Bitcast",
    "ConvertPtrToU",
    "ConvertUToPtr",
    "PtrCastToGeneric",
    "GenericCastToPtr",
)


def fold(
    name: str, type: Type, ids: Sequence[int], look_up: Callable[[int], Value | None]
) -> Value | None:
    if name in ("CompositeExtract", "CompositeInsert", "VectorShuffle"):  # They hold literals.
        return None
    values = [value for value in map(look_up, ids) if value]
    if len(values) < len(ids):
        return None
    if name.endswith("AccessChain"):
        return Value(type, f"getelementptr ({chain_operands(name, *values)})")
    if name in _POINTER_CASTS and "pointer" in (type.kind, values[0].type.kind):
        cast = pointer_cast(values[0].type, type)
        return Value(type, f"{cast} ({values[0]} to {type})" if cast else values[0].text)
    if name == "Select" and values[0].number is not None:
        return values[1 if values[0].number else 2]
    numbers = [value.number for value in values if value.number is not None]
    if not len(numbers) == len(values) == (1 if name in _UNARY else 2):
        return None
    if name in _UNSIGNED:
        return constant(type, _UNSIGNED[name](*numbers))
    return constant(type, _SIGNED[name](*map(signed, values))) if name in _SIGNED else None


def pointer_cast(source: Type, target: Type) -> str:
    """LLVM's cast between two pointers, or a pointer and an integer; none within one space."""
    if source.text == target.text:
        return ""
    if source.text.startswith("ptr"):
        return "addrspacecast" if target.text.startswith("ptr") else "ptrtoint"
    return "inttoptr"


def chain_operands(name: str, *operands: Value) -> str:
    """Those of the `getelementptr` that an access chain becomes."""
    base, *indices = operands
    first = indices.pop(0) if "Ptr" in name else constant(I32, 0)
    type = whole = I8 if base.type.pointee.kind == "void" else base.type.pointee
    steps = [first]
    for index in indices:
        steps.append(constant(I32, index.number or 0) if type.kind == "struct" else index)
        type = type.part(index.number)
    return ", ".join(map(str, (whole, base, *steps)))
