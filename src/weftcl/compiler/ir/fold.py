"""Identities that make an instruction needless. They only spare our passes work: LLVM does more."""

import operator
from collections.abc import Callable

from weftcl.compiler.ir.types import I1
from weftcl.compiler.ir.values import (
    FALSE,
    TRUE,
    Constant,
    Instruction,
    Value,
    constant,
    is_undefined,
    number_of,
)

_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}


def fold(inst: Instruction) -> Value | None:
    """A value that already exists and equals `inst`, if we can tell."""
    op = inst.op
    if op in _ARITHMETIC:
        return _fold_arithmetic(inst)
    if op == "select":
        condition, if_true, if_false = inst.operands
        if condition is TRUE or if_true is if_false or is_undefined(if_false):
            return if_true
        if condition is FALSE or is_undefined(if_true):
            return if_false
        return condition if if_true is TRUE and if_false is FALSE else None
    if op == "gep":
        base, index = inst.operands
        return base if number_of(index) == 0 else None
    if op in ("trunc", "sext", "zext", "freeze"):
        source = inst.operands[0]
        number = number_of(source)
        if number is None:
            return None
        if op == "zext":
            number %= 1 << source.type.bits
        return constant(inst.type, -number if op == "sext" and source.type is I1 else number)
    if op == "extractvalue":
        return _inserted_field(inst.operands[0], inst.numbers)
    if op == "phi":
        others = [operand for operand in inst.operands if operand is not inst]
        return others[0] if all(other is others[0] for other in others) else None
    return None


def _inserted_field(whole: Value, indices: tuple[int, ...]) -> Value | None:
    while isinstance(whole, Instruction) and whole.op == "insertvalue":
        if whole.numbers[0] == indices[0]:
            return whole.operands[1] if whole.numbers == indices else None
        whole = whole.operands[0]
    return None


def _fold_arithmetic(inst: Instruction) -> Value | None:
    op, (left, right) = inst.op, inst.operands
    if isinstance(left, Constant) and op != "sub":
        left, right = right, left
    number = number_of(right)
    if number is None:
        return left if left is right and op in ("and", "or") else None
    if (other := number_of(left)) is not None:
        return constant(inst.type, _ARITHMETIC[op](other, number))
    if number == 0:
        return right if op in ("mul", "and") else left
    if op == "mul":
        return left if number == 1 else None
    if right is TRUE or number == -1:
        return {"and": left, "or": right}.get(op)
    return None
