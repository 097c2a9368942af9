"""The counters of a loop: header phis to which each iteration adds an amount.

Needs: normal loops.
"""

from typing import NamedTuple

from weftcl.compiler.analysis.affine import Affine
from weftcl.compiler.analysis.ranges import Range, Ranges
from weftcl.compiler.ir.cfg import Loop
from weftcl.compiler.ir.values import Instruction, Value, is_undefined, number_of


class Counter(NamedTuple):
    advance: Instruction
    """The `add`, `sub` or `gep` that gives its next value."""
    amount: Value
    at_latch: Value
    """`advance`, or the latch's phi of it, which is undefined on the edges that leave the loop."""

    @property
    def step(self) -> int | None:
        """What an iteration adds, if that is a constant. For a pointer it is in bytes."""
        number = number_of(self.amount)
        if number is None or self.advance.op == "add":
            return number
        return -number if self.advance.op == "sub" else number * self.advance.numbers[0]


def find_counters(loop: Loop) -> dict[Instruction, Counter]:
    counters, latch = {}, loop.latches[0]
    for phi in loop.header.phis():
        at_latch = advance = phi.operands[phi.blocks.index(latch)]
        if isinstance(at_latch, Instruction) and at_latch in latch.phis():
            defined = {operand for operand in at_latch.operands if not is_undefined(operand)}
            advance = defined.pop() if len(defined) == 1 else at_latch
        if isinstance(advance, Instruction) and advance.op in ("add", "sub", "gep"):
            left, right = advance.operands
            if advance.op == "add" and right is phi:
                left, right = right, left
            if left is phi:
                counters[phi] = Counter(advance, right, at_latch)
    return counters


def trip_counts(loop: Loop, affine: Affine, ranges: Ranges) -> Range | None:
    """About how often a loop runs, at least and at most, if its test compares a counter."""
    (test,) = loop.latches[0].terminator.operands
    if not isinstance(test, Instruction) or test.op != "icmp":
        return None
    bits = min(32, test.operands[0].type.bits)
    left, right = (affine.of(operand, bits) for operand in test.operands)
    gap = left.plus(right, -1)
    for phi, counter in find_counters(loop).items():
        if (factor := gap.terms.get(phi)) and counter.step and len(phi.blocks) == 2:
            start = phi.operands[1 - phi.blocks.index(loop.latches[0])]
            at_first = ranges.of_sum(gap.without(phi).plus(affine.of(start, bits), factor))
            trips = Range.around(1 - end // (factor * counter.step) for end in at_first)
            return Range(max(1, trips.low), trips.high) if trips.high > 0 else None
    return None
