"""Integers as sums of terms with constant factors.

A sum is exact only modulo a power of two, which lets it see through extensions, truncations and
wrapping arithmetic without any `nsw` flag. For addresses that is enough: two addresses in one
allocation below 2 GiB that are `n` apart modulo 2**32 are `n` apart.
"""

from collections.abc import Iterable

from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import Type
from weftcl.compiler.ir.values import Instruction, Value, constant, number_of
from weftcl.protocol.tuples import NamedTuple

QUOTIENT = "quotient"
"""The `detail` of what `expand_division` leaves in place of one."""
_MAX_DEPTH = 24
_MAX_TERMS = 16


class Sum(NamedTuple):
    terms: dict[Value, int]
    offset: int = 0

    def plus(self, other: "Sum", factor: int = 1) -> "Sum":
        if not other.terms:
            return Sum(self.terms, self.offset + other.offset * factor)
        terms = dict(self.terms)
        for term, coefficient in other.terms.items():
            terms[term] = terms.get(term, 0) + coefficient * factor
        return Sum({term: c for term, c in terms.items() if c}, self.offset + other.offset * factor)

    def times(self, factor: int) -> "Sum":
        return ZERO.plus(self, factor)

    def without(self, term: Value) -> "Sum":
        return Sum({each: c for each, c in self.terms.items() if each is not term}, self.offset)

    def is_multiple_of(self, number: int) -> bool:
        return all(value % number == 0 for value in (self.offset, *self.terms.values()))


ZERO = Sum({})


def add_up(build: Builder, terms: Iterable[tuple[Value, int]], offset: int, type: Type) -> Value:
    """Code for a sum, which wraps."""
    total: Value = constant(type, offset)
    for term, factor in terms:
        total = build.add(total, build.mul(build.resize(term, type, signed=True), factor))
    return total


def trailing_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1


class Affine:
    def __init__(self) -> None:
        self._sums: dict[tuple[Value, int], Sum] = {}

    def of(self, value: Value, bits: int, depth: int = 0) -> Sum:
        """`value` modulo 2**bits. A value or term narrower than that counts as sign-extended."""
        if (number := number_of(value)) is not None:
            return Sum({}, number)
        if bits <= 0:
            return ZERO
        if (value, bits) not in self._sums:
            found = None
            if isinstance(value, Instruction) and depth < _MAX_DEPTH:
                found = self._expand(value, bits, depth + 1)
            usable = found is not None and len(found.terms) <= _MAX_TERMS
            self._sums[value, bits] = found if found and usable else Sum({value: 1})
        return self._sums[value, bits]

    def _expand(self, inst: Instruction, bits: int, depth: int) -> Sum | None:
        is_disjoint = inst.op == "or" and inst.flags == "disjoint"
        op = "add" if is_disjoint else inst.op
        if inst.type.bits < bits and not (is_disjoint or _is_exact(inst)):
            return None
        if op in ("sext", "zext", "trunc", "freeze") and inst.detail != QUOTIENT:
            source = inst.operands[0]
            keeps_value = op == "sext" or inst.flags == "nneg"
            is_known = source.type.bits >= bits or (keeps_value and source.type.bits > 1)
            return self.of(source, bits, depth) if is_known else None
        if op not in ("add", "sub", "mul", "shl", "ashr", "lshr", "and", "xor"):
            return None
        left, right = inst.operands
        if op in ("add", "sub"):
            sign = 1 if op == "add" else -1
            return self.of(left, bits, depth).plus(self.of(right, bits, depth), sign)
        number = number_of(right)
        if not number:
            return None
        if op == "xor":
            return Sum({}, -1).plus(self.of(left, bits, depth), -1) if number == -1 else None
        if op == "and":
            low, inner = number & -number, self.of(left, bits, depth)
            keeps_all = (number + low) % (1 << bits) == 0 and inner.is_multiple_of(low)
            return inner if keeps_all else None
        if op != "mul" and not 0 < number < inst.type.bits:
            return None
        if op in ("mul", "shl"):
            factor = number if op == "mul" else 1 << number
            return self.of(left, bits - trailing_zeros(factor), depth).times(factor)
        if bits + number > inst.type.bits:
            return None
        inner = self.of(left, bits + number, depth)
        if not inner.is_multiple_of(1 << number):
            return None
        return Sum({term: f >> number for term, f in inner.terms.items()}, inner.offset >> number)


def _is_exact(inst: Instruction) -> bool:
    """Whether an operation commutes with the sign extension of its result."""
    return inst.op == "sext" or (inst.op in ("add", "sub", "mul", "shl") and "nsw" in inst.flags)
