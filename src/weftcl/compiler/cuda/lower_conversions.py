"""Convert a float to an integer in one instruction, where LLVM would take five."""

from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import DOUBLE, FLOAT, I1, I32, I64, Type, VectorType
from weftcl.compiler.ir.values import Function, Instruction, Value, number_of

_SATURATING = {"llvm.fptosi.sat": "", "llvm.fptoui.sat": "u"}
_ROUNDINGS = {"llvm.rint": "rn", "llvm.floor": "rm", "llvm.ceil": "rp", "llvm.trunc": "rz"}


def lower_conversions(function: Function) -> None:
    rewrite(function, _expand)


def _expand(build: Builder, inst: Instruction) -> Value | None:
    if inst.detail not in _SATURATING or inst.operands[0].type.scalar not in (FLOAT, DOUBLE):
        return None
    (source,), sign = inst.operands, _SATURATING[inst.detail]
    if inst.type.scalar.bits > 64:
        return None
    if not isinstance(inst.type, VectorType):
        return _saturate(build, source, inst.type, sign)
    elements = (_element(build, source, index) for index in range(inst.type.count))
    return build.pack([_saturate(build, each, inst.type.element, sign) for each in elements])


def _element(build: Builder, vector: Value, index: int) -> Value:
    while isinstance(vector, Instruction) and vector.op == "insertelement":
        rest, element, place = vector.operands
        if number_of(place) is None:
            break
        if number_of(place) == index:
            return element
        vector = rest
    return build.extract(vector, index)


def _saturate(build: Builder, value: Value, type: Type, sign: str) -> Value:
    """PTX's conversion saturates and rounds by itself, which LLVM does not know."""
    rounding = "rz"
    if isinstance(value, Instruction) and value.detail in _ROUNDINGS:
        rounding, value = _ROUNDINGS[value.detail], value.operands[0]
    wide = I64 if type.bits > 32 else I32
    name = f"{'f' if value.type is FLOAT else 'd'}2{sign}{'ll' if wide is I64 else 'i'}"
    result: Value = build.pure_call(f"llvm.nvvm.{name}.{rounding}", wide, value)
    if value.type is DOUBLE or wide is I64:  # These do not make 0 of NaN.
        is_number = build.append(Instruction("fcmp", I1, [value, value], "ord"))
        result = build.select(is_number, result, 0)
    if type is not wide and sign:
        result = build.extreme("umin", result, 2**type.bits - 1)
    elif type is not wide:
        limit = 2 ** (type.bits - 1)
        result = build.extreme("smax", build.extreme("smin", result, limit - 1), -limit)
    return build.resize(result, type)
