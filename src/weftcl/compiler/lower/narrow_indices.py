"""Compute in 32 bits what an optimizing producer of SPIR-V has left in 64.

It cannot know that ids are small, and so turns `(int)get_group_id(0) * n + i` into 64-bit
arithmetic that is cut short afterwards. Such values take two registers for each vector of lanes.
Needs: the ids as calls.
"""

from collections.abc import Mapping

from weftcl.compiler.analysis.ranges import Range, Ranges
from weftcl.compiler.ir.cfg import reverse_postorder
from weftcl.compiler.ir.types import I32, I64
from weftcl.compiler.ir.values import Function, Instruction, Value, constant, number_of
from weftcl.compiler.lower.simplify import remove_dead_code

_SMALL = Range(0, 2**31 - 1)
_ON_LOW_HALVES = ("add", "sub", "mul", "and", "or", "xor")
"""The low half of their results depends only on the low halves of their operands."""


def narrow_indices(function: Function, answers: Mapping[str, Range]) -> bool:
    """`answers` has what each work-item primitive can return."""
    if not any(_compares_or_cuts(inst) for inst in function.instructions()):
        return False
    narrowing = _Narrowing(Ranges(answers))
    for block in reverse_postorder(function.blocks[0]):
        block.instructions = [each for inst in block.instructions for each in narrowing.of(inst)]
    function.replace(narrowing.replacements)
    remove_dead_code(function)
    return True


def _compares_or_cuts(inst: Instruction) -> bool:
    return inst.op in ("icmp", "trunc") and inst.operands[0].type is I64


class _Narrowing:
    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self._twins: dict[Value, Value] = {}
        """The low half of a value, where that needs no 64-bit operation."""
        self.replacements: dict[Value, Value] = {}

    def of(self, inst: Instruction) -> list[Instruction]:
        """The instruction, and its narrow twin if it has one."""
        if inst.op in ("zext", "sext") and inst.type is I64 and inst.operands[0].type is I32:
            self._twins[inst] = inst.operands[0]
        if not inst.operands or inst.operands[0].type is not I64:
            return [inst]
        halves = [half for half in map(self._low_half, inst.operands) if half]
        if len(halves) < len(inst.operands):
            return [inst]
        if inst.op == "trunc" and inst.type is I32:
            self.replacements[inst] = halves[0]
        elif inst.op == "icmp" and self._are_small(*inst.operands):
            inst.operands = halves
        elif inst.op in _ON_LOW_HALVES or _is_small_shift(inst):
            twin = self._twins[inst] = inst.copy(halves, I32)
            is_small = self._are_small(inst, *inst.operands)
            twin.flags = inst.flags if is_small or inst.op == "or" else ""
            return [inst, twin]
        return [inst]

    def _low_half(self, value: Value) -> Value | None:
        number = number_of(value)
        return self._twins.get(value) if number is None else constant(I32, number)

    def _are_small(self, *values: Value) -> bool:
        return all(self._ranges.of(value).lies_in(_SMALL) for value in values)


def _is_small_shift(inst: Instruction) -> bool:
    return inst.op == "shl" and number_of(inst.operands[1]) in range(32)
