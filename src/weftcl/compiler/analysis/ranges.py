"""The least and the greatest value that an integer can have.

A range follows from the operations alone, and not from the branches that lead to them. So it also
holds in lanes that are switched off.
"""

import operator
from collections.abc import Callable, Iterable, Mapping

from weftcl.compiler.analysis.affine import Sum
from weftcl.compiler.ir.types import IntType
from weftcl.compiler.ir.values import Instruction, Value, number_of
from weftcl.protocol.tuples import NamedTuple

_MAX_DEPTH = 24


class Range(NamedTuple):
    """Signed, and with both ends."""

    low: int
    high: int

    @classmethod
    def of_width(cls, bits: int) -> "Range":
        return cls(-(1 << bits - 1), (1 << bits - 1) - 1)

    @classmethod
    def around(cls, numbers: Iterable[int]) -> "Range":
        ordered = sorted(numbers)
        return cls(ordered[0], ordered[-1])

    def lies_in(self, other: "Range") -> bool:
        return other.low <= self.low and self.high <= other.high

    def unsigned(self, bits: int) -> "Range":
        """The same bits, read without a sign."""
        if self.low < 0 <= self.high:
            return Range(0, (1 << bits) - 1)
        return Range(self.low % (1 << bits), self.high % (1 << bits))


_Rule = Callable[[Range, Range, int], Range | None]
"""From the operands' ranges and their width, the result's range before it wraps around."""


class Ranges:
    def __init__(self, calls: Mapping[str, Range] = {}, is_estimate: bool = False) -> None:
        """`calls` has what some functions return, by their names. An estimate ignores poison."""
        self._calls = calls
        self._copies = ("sext", "trunc", "freeze") if is_estimate else ("sext", "trunc")
        self._ranges: dict[Value, Range] = {}

    def of(self, value: Value, depth: int = 0) -> Range:
        if value not in self._ranges:
            # A cycle of phis finds this answer, which is always true.
            whole = self._ranges[value] = Range.of_width(value.type.bits)
            if (number := number_of(value)) is not None:
                self._ranges[value] = Range(number, number) if value.type.bits > 1 else whole
            elif isinstance(value, Instruction) and isinstance(value.type, IntType):
                found = self._derive(value, depth + 1) if depth < _MAX_DEPTH else None
                self._ranges[value] = found if found and found.lies_in(whole) else whole
        return self._ranges[value]

    def of_sum(self, total: Sum) -> Range:
        """Before it wraps around."""
        low = high = total.offset
        for term, factor in total.terms.items():
            scaled = Range.around(factor * end for end in self.of(term))
            low, high = low + scaled.low, high + scaled.high
        return Range(low, high)

    def before_wrapping(self, inst: Instruction) -> Range | None:
        """What an operation would give if its type had no bounds."""
        return self._derive(inst, 0)

    def outcome(self, condition: Value, depth: int = 0) -> bool | None:
        """That of a comparison of integers, if their ranges settle it."""
        if not isinstance(condition, Instruction) or condition.op != "icmp":
            return None
        predicate, type = condition.detail, condition.operands[0].type
        if not isinstance(type, IntType):
            return None
        left, right = (self.of(operand, depth) for operand in condition.operands)
        if predicate[0] == "u":
            left, right = left.unsigned(type.bits), right.unsigned(type.bits)
        gaps = [left.low - right.high, left.high - right.low]
        if gaps[0] < 0 < gaps[1]:
            return None
        outcomes: set[bool] = {getattr(operator, predicate[-2:])(gap, 0) for gap in gaps}
        return outcomes.pop() if len(outcomes) == 1 else None

    def assume(self, value: Value, known: Range) -> None:
        """This must come before any question about the value's users."""
        self._ranges[value] = known

    def _derive(self, inst: Instruction, depth: int) -> Range | None:
        op, operands = inst.detail if inst.op == "call" else inst.op, inst.operands
        if op == "select" and (is_first := self.outcome(operands[0], depth)) is not None:
            return self.of(operands[2 - is_first], depth)
        if op in ("phi", "select"):
            choices = operands[op == "select" :]
            return Range.around(end for each in choices for end in self.of(each, depth))
        if op in self._copies:
            return self.of(operands[0], depth)
        if op == "zext":
            return self.of(operands[0], depth).unsigned(operands[0].type.bits)
        if op in ("llvm.ctpop", "llvm.ctlz", "llvm.cttz"):
            return Range(0, inst.type.bits)
        if op in _RULES:
            left, right = (self.of(operand, depth) for operand in operands)
            return _RULES[op](left, right, inst.type.bits)
        return self._calls.get(op)


def _at_corners(operation: Callable[[int, int], int]) -> _Rule:
    """For an operation that is monotonic in each operand."""
    return lambda left, right, bits: Range.around(operation(a, b) for a in left for b in right)


def _unsigned(rule: _Rule) -> _Rule:
    return lambda left, right, bits: rule(left.unsigned(bits), right.unsigned(bits), bits)


def _shifting(rule: _Rule) -> _Rule:
    return lambda left, right, bits: (
        rule(left, right, bits) if right.lies_in(Range(0, bits - 1)) else None
    )


def _dividing(rule: _Rule) -> _Rule:
    return lambda left, right, bits: rule(left, right, bits) if right.low > 0 else None


def _either_bits(left: Range, right: Range, bits: int) -> Range:
    every_bit = (1 << max(left.high, right.high).bit_length()) - 1
    return Range(0, min(every_bit, left.high + right.high))


def _common_bits(left: Range, right: Range, bits: int) -> Range:
    return Range(0, min(left.high, right.high))


def _truncated_quotient(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor) if dividend < 0 else dividend // divisor


def _remainder(left: Range, right: Range, bits: int) -> Range:
    """It has the sign of the dividend."""
    return Range(max(min(left.low, 0), 1 - right.high), min(max(left.high, 0), right.high - 1))


_RULES: dict[str, _Rule] = {
    "add": _at_corners(operator.add),
    "sub": _at_corners(operator.sub),
    "mul": _at_corners(operator.mul),
    "shl": _shifting(_at_corners(operator.lshift)),
    "ashr": _shifting(_at_corners(operator.rshift)),
    "lshr": _shifting(_unsigned(_at_corners(operator.rshift))),
    "sdiv": _dividing(_at_corners(_truncated_quotient)),
    "udiv": _dividing(_unsigned(_at_corners(operator.floordiv))),
    "srem": _dividing(_remainder),
    "urem": _dividing(_unsigned(_remainder)),
    "and": _unsigned(_common_bits),
    "or": _unsigned(_either_bits),
    "xor": _unsigned(_either_bits),
    "llvm.smin": _at_corners(min),
    "llvm.smax": _at_corners(max),
    "llvm.umin": _unsigned(_at_corners(min)),
    "llvm.umax": _unsigned(_at_corners(max)),
}
