"""Integers and addresses as sums of terms with constant factors.

A sum is exact only modulo a power of two, which lets it see through extensions, truncations and
wrapping arithmetic without any `nsw` flag. For addresses that is enough: two addresses in one
allocation below 2 GiB that are `n` apart modulo 2**32 are `n` apart.
"""

from typing import NamedTuple

from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import LANE
from weftcl.compiler.ir.values import Instruction, Value, number_of

QUOTIENT = "quotient"
"""The `detail` of what `expand_division` leaves in place of one."""
CLAMPS = frozenset({"llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"})
_MAX_DEPTH = 24
_MAX_TERMS = 16


class Sum(NamedTuple):
    terms: dict[Value, int]
    offset: int = 0

    def plus(self, other: "Sum", factor: int = 1) -> "Sum":
        terms = dict(self.terms)
        for term, coefficient in other.terms.items():
            terms[term] = terms.get(term, 0) + coefficient * factor
        return Sum({term: c for term, c in terms.items() if c}, self.offset + other.offset * factor)

    def times(self, factor: int) -> "Sum":
        return ZERO.plus(self, factor)

    def is_multiple_of(self, number: int) -> bool:
        return all(value % number == 0 for value in (self.offset, *self.terms.values()))


ZERO = Sum({})


def signed(number: int, bits: int) -> int:
    half = 1 << bits - 1
    return (number + half) % (2 * half) - half


def address_steps(address: Value) -> tuple[Value, list[tuple[Value, int]]]:
    """The pointer that an address starts from, and each (index, scale) added to it."""
    steps = []
    while isinstance(address, Instruction) and address.op in ("gep", "addrspacecast"):
        if address.op == "gep":
            steps.append((address.operands[1], address.numbers[0]))
        address = address.operands[0]
    return address, steps


class Affine:
    def __init__(self, divergence: Divergence, lane: Value) -> None:
        self.divergence = divergence
        self._lane = lane
        self._sums: dict[tuple[Value, int], Sum] = {}

    def of_address(self, address: Value, bits: int) -> tuple[Value, Sum]:
        """A pointer, and the bytes from there to `address`, modulo 2**bits."""
        root, steps = address_steps(address)
        total = ZERO
        for index, scale in steps:
            if scale:
                needed = bits - _trailing_zeros(scale)
                narrow = index.type.bits < needed
                total = total.plus(Sum({index: 1}) if narrow else self.of(index, needed), scale)
        terms = {term: signed(factor, bits) for term, factor in total.terms.items()}
        return root, Sum({t: f for t, f in terms.items() if f}, signed(total.offset, bits))

    def of(self, value: Value, bits: int, depth: int = 0) -> Sum:
        """`value` modulo 2**bits. A term narrower than that counts as sign-extended."""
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

    def stride(self, total: Sum) -> int | None:
        """The distance between neighbouring lanes, if it is certain."""
        for term in total.terms:
            if term is not self._lane and self.divergence[term] & LANE:
                return None
        return total.terms.get(self._lane, 0)

    def likely_stride(self, total: Sum, depth: int = 0) -> int | None:
        """The distance that lanes tend to have: between the bounds of a clamp, for instance."""
        stride = 0
        for term, factor in total.terms.items():
            guess = self._guess(term, depth)
            if guess is None:
                return None
            stride += guess * factor
        return stride

    def _guess(self, value: Value, depth: int) -> int | None:
        if not self.divergence[value] & LANE:
            return 0
        if value is self._lane:
            return 1
        if not isinstance(value, Instruction) or depth > 4:
            return None
        candidates = value.operands
        if value.op in ("udiv", "sdiv") or value.detail == QUOTIENT:
            return 0
        if value.op == "mul":
            return 0 if all(self._guess(each, depth + 1) == 0 for each in candidates) else None
        if value.op == "select":
            candidates = candidates[1:]
        elif value.op == "phi" or value.op in ("urem", "srem", "sext", "zext", "trunc", "freeze"):
            candidates = candidates[:1]
        elif value.op == "and":
            mask = number_of(value.operands[1])
            if mask is not None and mask & 15 != 15:
                return None
        elif value.op not in ("xor", "or") and value.detail not in CLAMPS:
            return None
        strides = {
            self.likely_stride(self.of(operand, min(32, operand.type.bits)), depth + 1)
            for operand in candidates
        } - {0}
        return strides.pop() if len(strides) == 1 else None

    def _expand(self, inst: Instruction, bits: int, depth: int) -> Sum | None:
        op = "add" if inst.op == "or" and inst.flags == "disjoint" else inst.op
        if op in ("sext", "zext", "trunc", "freeze") and inst.detail != QUOTIENT:
            source = inst.operands[0]
            return self.of(source, bits, depth) if source.type.bits >= bits else None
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
            return self.of(left, bits - _trailing_zeros(factor), depth).times(factor)
        if bits + number > inst.type.bits:
            return None
        inner = self.of(left, bits + number, depth)
        if not inner.is_multiple_of(1 << number):
            return None
        return Sum({term: f >> number for term, f in inner.terms.items()}, inner.offset >> number)


def _trailing_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1
