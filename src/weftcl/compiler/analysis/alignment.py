"""How many low bits of an integer are known to be zero."""

from collections.abc import Mapping

from weftcl.compiler.analysis.affine import trailing_zeros
from weftcl.compiler.ir.values import Instruction, Value, is_undefined, number_of

_MAX_DEPTH = 6


def low_zeros(value: Value, known: Mapping[Value, int], depth: int = 0) -> int:
    """`known` has the answers for parameters."""
    if value in known:
        return known[value]
    if (number := number_of(value)) is not None:
        return trailing_zeros(number) if number else value.type.bits
    if not isinstance(value, Instruction) or depth > _MAX_DEPTH:
        return value.type.bits if is_undefined(value) else 0
    if value.op == "phi":  # None of the operations below loses a zero on the way round a loop.
        known = {**known, value: value.type.bits}

    def of(operands: list[Value]) -> list[int]:
        return [low_zeros(operand, known, depth + 1) for operand in operands]

    match value.op:
        case "add" | "sub" | "or" | "xor" | "phi" | "zext" | "sext" | "trunc":
            return min(of(value.operands))
        case "select":
            return min(of(value.operands[1:]))
        case "and":
            return max(of(value.operands))
        case "mul":
            return sum(of(value.operands))
        case "shl":
            return of(value.operands[:1])[0] + (number_of(value.operands[1]) or 0)
    return 0
