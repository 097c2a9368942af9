"""Conversions of numbers and of pointers."""

from weftcl.compiler.frontend.spirv.body import Body, Handler, Operation
from weftcl.compiler.frontend.spirv.grammar import ROUNDINGS
from weftcl.compiler.frontend.spirv.spelling import c_name
from weftcl.compiler.frontend.spirv.types import I64, Value
from weftcl.compiler.ir.types import GENERIC, GLOBAL, LOCAL, PRIVATE

_NUMERIC = {
    "ConvertFToU": ("fptoui", "uu"),
    "ConvertFToS": ("fptosi", "ss"),
    "ConvertUToF": ("uitofp", "uu"),
    "ConvertSToF": ("sitofp", "ss"),
    "UConvert": ("zext", "uu"),
    "SConvert": ("sext", "ss"),
    "FConvert": ("fpext", "ss"),
    "SatConvertSToU": ("", "su"),
    "SatConvertUToS": ("", "us"),
}
"""LLVM's cast, where it does not narrow, and the signs of the operand and the result."""
_NARROWING = {"zext": "trunc", "sext": "trunc", "fpext": "fptrunc"}
_SPACE_NAMES = {PRIVATE: "private", GLOBAL: "global", LOCAL: "local"}


def _convert(body: Body, operation: Operation) -> Value:
    (value,), type = body.values(operation.operands), operation.type
    cast, signs = _NUMERIC[operation.name]
    suffix = "_sat" if not cast or "SaturatedConversion" in operation.decorations else ""
    for mode in operation.decorations.get("FPRoundingMode", []):
        suffix += f"_{ROUNDINGS[mode]}"
    if suffix:
        name = f"convert_{c_name(type, signs[1] == 's')}{suffix}"
        return body.builtin(name, type, value, signs=signs[0], is_pure=True)
    return body.cast(
        _NARROWING.get(cast, cast) if type.bits < value.type.bits else cast, value, type
    )


def _bitcast(body: Body, operation: Operation) -> Value:
    (value,), type = body.values(operation.operands), operation.type
    if "pointer" not in (value.type.kind, type.kind):
        return body.cast("bitcast", value, type)
    if value.type.kind == "vector":
        value = body.cast("bitcast", value, I64)
    if type.kind == "vector":
        return body.cast("bitcast", body.cast_pointer(value, I64), type)
    return body.cast_pointer(value, type)


def _cast_pointer(body: Body, operation: Operation) -> Value:
    (value,) = body.values(operation.operands)
    result = body.cast_pointer(value, operation.type)
    if operation.name == "PtrCastToGeneric" and value.type.space != GENERIC:
        return result._replace(origin=value.type.space)
    return result


def _cast_if_there(body: Body, operation: Operation) -> Value:
    """A test while the kernel runs would hide where the pointer points from the vectorizer."""
    value, type = body.value(operation.operands[0]), operation.type
    if value.origin is None:
        return body.call(f"__to_{_SPACE_NAMES[type.space]}", type, value)
    return body.cast_pointer(value, type) if value.origin == type.space else Value(type, "null")


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(_NUMERIC, _convert),
    **dict.fromkeys(("ConvertPtrToU", "ConvertUToPtr"), _cast_pointer),
    **dict.fromkeys(("PtrCastToGeneric", "GenericCastToPtr"), _cast_pointer),
    "Bitcast": _bitcast,
    "GenericCastToPtrExplicit": _cast_if_there,
}
