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

WORD = Range(0, 2**32 - 1)
_SMALL = Range(0, 2**31 - 1)
_ON_LOW_HALVES = ("add", "sub", "mul", "and", "or", "xor")
"""The low half of their results depends only on the low halves of their operands."""


def narrow_indices(function: Function, answers: Mapping[str, Range]) -> bool:
    """`answers` has what each work-item primitive can return."""
    if not any(_compares_or_cuts(inst) for inst in function.instructions()):
        return False
    Narrowing(Ranges(answers)).run(function)
    return True


def _compares_or_cuts(inst: Instruction) -> bool:
    return inst.op in ("icmp", "trunc") and inst.operands[0].type is I64


class Narrowing:
    def __init__(self, ranges: Ranges) -> None:
        self.ranges = ranges
        self.twins: dict[Value, Value] = {}
        """The low half of a value, where that needs no 64-bit operation."""
        self._replacements: dict[Value, Value] = {}

    def run(self, function: Function) -> None:
        for block in reverse_postorder(function.blocks[0]):
            block.instructions = [each for inst in block.instructions for each in self.of(inst)]
        function.replace(self._replacements)
        remove_dead_code(function)

    def of(self, inst: Instruction) -> list[Instruction]:
        """The instruction, and its narrow twin if it has one."""
        if inst.op in ("zext", "sext") and inst.type is I64 and inst.operands[0].type is I32:
            self.twins[inst] = inst.operands[0]
        if not inst.operands or inst.operands[0].type is not I64:
            return [inst]
        halves = [half for half in map(self.low_half, inst.operands) if half]
        if len(halves) < len(inst.operands):
            return [inst]
        if inst.op == "trunc" and inst.type is I32:
            self._replacements[inst] = halves[0]
        elif inst.op == "icmp" and self.lie_in(_SMALL, *inst.operands):
            inst.operands = halves
        elif inst.op == "icmp" and inst.detail[0] != "s" and self.lie_in(WORD, *inst.operands):
            inst.operands, inst.flags = halves, ""
        elif inst.op in _ON_LOW_HALVES or _is_small_shift(inst):
            twin = self.twins[inst] = inst.copy(halves, I32)
            is_small = self.lie_in(_SMALL, inst, *inst.operands)
            twin.flags = inst.flags if is_small or inst.op == "or" else ""
            return [inst, twin]
        return [inst]

    def low_half(self, value: Value) -> Value | None:
        number = number_of(value)
        return self.twins.get(value) if number is None else constant(I32, number)

    def lie_in(self, bounds: Range, *values: Value) -> bool:
        return all(self.ranges.of(value).lies_in(bounds) for value in values)


def _is_small_shift(inst: Instruction) -> bool:
    return inst.op == "shl" and number_of(inst.operands[1]) in range(32)
