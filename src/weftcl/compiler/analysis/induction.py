"""The counters of a loop: header phis to which each iteration adds an amount.

Needs: normal loops.
"""

from weftcl.compiler.analysis.affine import Affine, Sum
from weftcl.compiler.analysis.ranges import Range, Ranges
from weftcl.compiler.ir.cfg import Loop
from weftcl.compiler.ir.edges import incoming
from weftcl.compiler.ir.types import FloatType
from weftcl.compiler.ir.values import Instruction, Value, is_undefined, number_of
from weftcl.protocol.tuples import NamedTuple

_BITS = 32
"""Steps and distances are reckoned modulo 2 to this power."""


class Counter(NamedTuple):
    advance: Instruction
    """The `add`, `sub` or `gep` that gives its next value."""
    amount: Value
    at_latch: Value
    """`advance`, or the latch's phi of it, which is undefined on the edges that leave the loop."""

    @property
    def factor(self) -> int:
        """An iteration adds this many times the amount. For a pointer that is in bytes."""
        if self.advance.op == "gep":
            return self.advance.numbers[0]
        return -1 if self.advance.op == "sub" else 1

    @property
    def step(self) -> int | None:
        """What an iteration adds, if that is a constant."""
        number = number_of(self.amount)
        return None if number is None else number * self.factor

    def known_step(self, ranges: Ranges) -> int | None:
        """The same if `ranges` knows the amount, as it may a launch's global size."""
        low, high = ranges.of(self.amount)
        return low * self.factor if low == high else None


def find_counters(loop: Loop) -> dict[Instruction, Counter]:
    counters, latch = {}, loop.latches[0]
    for phi in loop.header.phis():
        at_latch = advance = incoming(phi, latch)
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


def steady_counters(loop: Loop, bits: int) -> set[Value]:
    """Those with a constant step, which do not wrap around sooner than addresses do."""
    return {
        phi
        for phi, counter in find_counters(loop).items()
        if counter.step and (phi.type.bits >= bits or "nsw" in counter.advance.flags)
    }


def is_float_sum(phi: Instruction, loop: Loop) -> bool:
    """Whether each iteration adds to a header's phi, and so waits for the one before."""
    following = incoming(phi, loop.latches[0])
    return (
        isinstance(phi.type, FloatType)
        and isinstance(following, Instruction)
        and (following.op in ("fadd", "fsub") or following.detail == "llvm.fma")
        and phi in following.operands
    )


def find_motions(loop: Loop, affine: Affine) -> dict[Value, Sum]:
    """What each iteration adds to the counters, and to their products with values from outside."""
    inside = set(loop.instructions())

    def is_invariant(total: Sum) -> bool:
        return inside.isdisjoint(total.terms)

    motions: dict[Value, Sum] = {}
    for phi, counter in find_counters(loop).items():
        if is_invariant(amount := affine.of(counter.amount, _BITS)):
            motions[phi] = amount.times(counter.factor)
    for product in (inst for inst in loop.instructions() if inst.op == "mul"):
        factors = [affine.of(operand, _BITS) for operand in product.operands]
        for moving, fixed in (factors, factors[::-1]):
            moved = [(motions.get(term), f) for term, f in moving.terms.items() if term in inside]
            steps = [each.offset * f for each, f in moved if each and not each.terms]
            if moved and len(steps) == len(moved) and is_invariant(fixed):
                motions[product] = fixed.times(sum(steps))
    return motions


def trip_counts(loop: Loop, affine: Affine, ranges: Ranges) -> Range | None:
    """About how often a loop runs, at least and at most, if its test compares a counter."""
    (test,) = loop.latches[0].terminator.operands
    if not isinstance(test, Instruction) or test.op != "icmp":
        return None
    trips, _ = trips_to_meet(test, loop, affine, ranges) or (None, 0)
    return Range(max(1, trips.low), trips.high) if trips and trips.high > 0 else None


def trips_to_meet(
    test: Instruction, loop: Loop, affine: Affine, ranges: Ranges
) -> tuple[Range, int] | None:
    """The iteration in which the sides of a comparison meet, and what each adds to the left one.

    If they have passed each other already, that iteration is not positive.
    """
    bits = min(_BITS, test.operands[0].type.bits)
    left, right = (affine.of(operand, bits) for operand in test.operands)
    gap = left.plus(right, -1)
    for phi, counter in find_counters(loop).items():
        factor = gap.terms.get(phi)
        if factor and (step := counter.known_step(ranges)) and len(phi.blocks) == 2:
            start = phi.operands[1 - phi.blocks.index(loop.latches[0])]
            at_first = ranges.of_sum(gap.without(phi).plus(affine.of(start, bits), factor))
            return Range.around(1 - end // (factor * step) for end in at_first), factor * step
    return None
