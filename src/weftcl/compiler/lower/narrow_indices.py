"""Compute in 32 bits what an optimizing producer of SPIR-V has left in 64.

It cannot know that ids are small, and so turns `(int)get_group_id(0) * n + i` into 64-bit
arithmetic that is cut short afterwards. Such values take two registers for each vector of lanes.
Needs: the ids as calls.
"""

import operator
from collections.abc import Callable, Mapping

from weftcl.compiler.ir.cfg import reverse_postorder
from weftcl.compiler.ir.types import I32, I64
from weftcl.compiler.ir.values import Function, Instruction, Value, constant, number_of
from weftcl.compiler.lower.simplify import remove_dead_code

_LIMIT = 2**31
_BOUND_OF: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "or": operator.add,
    "mul": operator.mul,
    "and": min,
}
"""From bounds on operands that are not negative."""


def narrow_indices(function: Function, largest: Mapping[str, int]) -> bool:
    """`largest` has the most that each work-item primitive returns."""
    if not any(_compares_or_cuts(inst) for inst in function.instructions()):
        return False
    narrowing = _Narrowing(largest)
    for block in reverse_postorder(function.blocks[0]):
        block.instructions = [each for inst in block.instructions for each in narrowing.of(inst)]
    function.replace(narrowing.replacements)
    remove_dead_code(function)
    return True


def _compares_or_cuts(inst: Instruction) -> bool:
    return inst.op in ("icmp", "trunc") and inst.operands[0].type is I64


class _Narrowing:
    def __init__(self, largest: Mapping[str, int]) -> None:
        self._largest = largest
        self._bounds: dict[Value, int] = {}
        """The largest value of those that are known to be neither negative nor past the limit."""
        self._twins: dict[Value, Value] = {}
        """The low half of a value, where that needs no 64-bit operation."""
        self.replacements: dict[Value, Value] = {}

    def of(self, inst: Instruction) -> list[Instruction]:
        """The instruction, and its narrow twin if it has one."""
        if inst.type in (I32, I64) and 0 <= (bound := self._find_bound(inst)) < _LIMIT:
            self._bounds[inst] = bound
        if inst.op in ("zext", "sext") and inst.type is I64 and inst.operands[0].type is I32:
            self._twins[inst] = inst.operands[0]
        if not inst.operands or inst.operands[0].type is not I64:
            return [inst]
        halves = [half for half in map(self._low_half, inst.operands) if half]
        if len(halves) < len(inst.operands):
            return [inst]
        if inst.op == "trunc" and inst.type is I32:
            self.replacements[inst] = halves[0]
        elif inst.op == "icmp" and min(map(self._bound, inst.operands)) >= 0:
            inst.operands = halves
        elif inst.op in (*_BOUND_OF, "sub", "xor") or _small_shift(inst) is not None:
            twin = self._twins[inst] = inst.copy(halves, I32)
            is_small = inst in self._bounds and min(map(self._bound, inst.operands)) >= 0
            twin.flags = inst.flags if is_small or inst.op == "or" else ""
            return [inst, twin]
        return [inst]

    def _low_half(self, value: Value) -> Value | None:
        number = number_of(value)
        return self._twins.get(value) if number is None else constant(I32, number)

    def _bound(self, value: Value) -> int:
        """-1 if none is known."""
        number = number_of(value)
        return self._bounds.get(value, -1) if number is None or number >= _LIMIT else number

    def _find_bound(self, inst: Instruction) -> int:
        if inst.op == "call":
            return self._largest.get(inst.detail, -1)
        bounds = [self._bound(operand) for operand in inst.operands]
        if not bounds or min(bounds) < 0:
            return -1
        if inst.op in _BOUND_OF:
            return _BOUND_OF[inst.op](*bounds)
        if (count := _small_shift(inst)) is not None:
            return bounds[0] << count
        is_resized = inst.op in ("zext", "sext", "trunc") and inst.operands[0].type in (I32, I64)
        return bounds[0] if is_resized else -1


def _small_shift(inst: Instruction) -> int | None:
    count = number_of(inst.operands[1]) if inst.op == "shl" else None
    return count if count is not None and 0 <= count < 32 else None
