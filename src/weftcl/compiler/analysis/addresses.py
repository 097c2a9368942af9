"""Where accesses point: how that differs between lanes and iterations, and whether two can meet.

The cost model, the planning of accesses and prefetching all read this one analysis.
"""

from collections.abc import Mapping

from weftcl.compiler.analysis.affine import QUOTIENT, ZERO, Affine, Sum, trailing_zeros
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.induction import find_motions
from weftcl.compiler.analysis.lanes import LANE
from weftcl.compiler.analysis.ranges import Range, Ranges
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Loop
from weftcl.compiler.ir.types import GENERIC, GLOBAL, LOCAL, PRIVATE, space_of
from weftcl.compiler.ir.values import (
    Global,
    Instruction,
    Parameter,
    Value,
    is_undefined,
    number_of,
    signed,
)
from weftcl.protocol.tuples import NamedTuple

CLAMPS = frozenset({"llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"})
_BOUNDED = CLAMPS | {"llvm.usub.sat"}
"""LLVM makes the last of `x < n ? 0 : x - n`."""
PAGE_BYTES = 4096
_GUESS_DEPTH = 6
_GUESS_CHOICES = 16
_CHOICES = ("phi", "select")


class Address(NamedTuple):
    root: Value
    """The pointer that it starts from."""
    bytes: Sum


def address_steps(address: Value) -> tuple[Value, list[tuple[Value, int]]]:
    """The pointer that an address starts from, and each (index, scale) added to it."""
    steps = []
    while isinstance(address, Instruction) and address.op in ("gep", "addrspacecast"):
        if address.op == "gep":
            steps.append((address.operands[1], address.numbers[0]))
        address = address.operands[0]
    return address, steps


def is_fixed_private(address: Value) -> bool:
    """Whether it is a constant place in a private variable, or a choice between two such."""
    places = [address]
    if isinstance(address, Instruction) and address.op == "select":
        places = address.operands[1:]
    return all(
        _is_private_variable(root) and all(number_of(index) is not None for index, _ in steps)
        for root, steps in map(address_steps, places)
    )


def variable_bytes(root: Value) -> int:
    """The size of a variable of the program or in local memory. It is 0 for any other root."""
    if isinstance(root, Global):
        return root.value_type.size
    return root.variable_bytes if isinstance(root, Parameter) else 0


class Addresses:
    def __init__(
        self, divergence: Divergence, lane: Value, bits: int = 32, zeros: Mapping[Value, int] = {}
    ) -> None:
        """Offsets are exact modulo 2**bits, so every allocation must be below half of that.

        `zeros` has the low bits of parameters that are known to be zero.
        """
        self.divergence, self.lane, self.bits, self.zeros = divergence, lane, bits, zeros
        self.affine, self.ranges = Affine(), Ranges()
        self._addresses: dict[Value, Address] = {}
        self._motions: dict[Loop, dict[Value, Sum]] = {}

    def of(self, access: Instruction) -> Address:
        return self._of_pointer(ops.address(access))

    def _of_pointer(self, pointer: Value) -> Address:
        if pointer not in self._addresses:
            root, steps = address_steps(pointer)
            total = ZERO
            for index, scale in steps:
                if scale:
                    total = total.plus(
                        self.affine.of(index, self.bits - trailing_zeros(scale)), scale
                    )
            terms = {term: f for term, c in total.terms.items() if (f := signed(c, self.bits))}
            self._addresses[pointer] = Address(root, Sum(terms, signed(total.offset, self.bits)))
        return self._addresses[pointer]

    def stride(self, access: Instruction) -> int | None:
        """The bytes between neighbouring lanes, if that is certain."""
        root, total = self.of(access)
        return None if self.divergence[root] & LANE else self.lane_step(total)

    def lane_step(self, total: Sum) -> int | None:
        for term in total.terms:
            if term is not self.lane and self.divergence[term] & LANE:
                return None
        return total.terms.get(self.lane, 0)

    def spread(self, access: Instruction, width: int) -> tuple[Sum, Range]:
        """The bytes from the root that all of `width` lanes share, and what each can add."""
        terms, offset = self.of(access).bytes
        own = {term: f for term, f in terms.items() if self.divergence[term] & LANE}
        shared = {term: f for term, f in terms.items() if term not in own}
        by_lane = Range.around((0, own.pop(self.lane, 0) * (width - 1)))
        low, high = self.ranges.of_sum(Sum(own))
        return Sum(shared, offset), Range(low + by_lane.low, high + by_lane.high)

    def likely_stride(self, access: Instruction) -> int | None:
        """The bytes that tend to lie between lanes: inside the bounds of a clamp, for instance."""
        strides = self._guess_pointer(ops.address(access), 0, {})
        return strides.pop() if len(strides) == 1 else None

    def has_variable_stride(self, access: Instruction) -> bool:
        """Whether it is like `x[i * step + start]`, with a step that is often 1."""
        terms = [
            t
            for t in self.of(access).bytes.terms
            if isinstance(t, Instruction) or self.divergence[t]
        ]
        if len(terms) != 1 or not isinstance(terms[0], Instruction) or terms[0].op != "mul":
            return False
        return {self._guess_value(factor, 0) for factor in terms[0].operands} == {0, 1}

    def motion(self, loop: Loop, access: Instruction) -> Sum:
        """The bytes that the loop's counters add in each iteration, as terms from outside of it."""
        if loop not in self._motions:
            self._motions[loop] = find_motions(loop, self.affine)
        motions, (root, total) = self._motions[loop], self.of(access)
        motion = motions.get(root, ZERO)
        for term, factor in total.terms.items():
            if term in motions:
                motion = motion.plus(motions[term], factor)
        return motion

    def step(self, loop: Loop, access: Instruction) -> int:
        """The motion as a number. An unknown one, mostly a row or a grid, counts as a page."""
        terms, offset = self.motion(loop, access)
        return PAGE_BYTES if terms else offset

    def is_revisited(self, loop: Loop, access: Instruction) -> bool:
        """Whether a loop around this one comes back to the same memory."""
        outer = loop.parent
        while outer and self.step(outer, access):
            outer = outer.parent
        return outer is not None

    def may_overlap(self, first: Instruction, second: Instruction) -> bool:
        """Whether one work-item can reach the same byte by both accesses."""
        (root, ours), (other_root, theirs) = self.of(first), self.of(second)
        if root is not other_root:
            return not are_separate(root, other_root)
        low = high = offset = signed(theirs.offset - ours.offset, self.bits)
        if theirs.terms != ours.terms:
            low, high = distance = self.ranges.of_sum(Sum(theirs.plus(ours, -1).terms, offset))
            if not distance.lies_in(Range.of_width(self.bits)):
                return True
        return (
            -ops.accessed_value(second).type.size < high
            and low < ops.accessed_value(first).type.size
        )

    def _guess_pointer(self, pointer: Value, added: int, seen: dict[Value, int]) -> set[int | None]:
        """The stride along each way that leads to a pointer, to which later steps have `added`."""
        root, total = self._of_pointer(pointer)
        if (own := self._guess_sum(total, 0)) is None:
            return {None}
        added += own
        if not self.divergence[root] & LANE or _is_private_variable(root):
            return {added}
        if root in seen:
            return set() if seen[root] == added else {None}
        if (
            not isinstance(root, Instruction)
            or root.op not in _CHOICES
            or len(seen) > _GUESS_CHOICES
        ):
            return {None}
        seen[root] = added
        ways = (each for each in root.operands[root.op == "select" :] if not is_undefined(each))
        return {stride for each in ways for stride in self._guess_pointer(each, added, seen)}

    def _guess_sum(self, total: Sum, depth: int) -> int | None:
        stride = 0
        for term, factor in total.terms.items():
            guess = self._guess_term(term, depth)
            if guess is None:
                return None
            stride += guess * factor
        return stride

    def _guess_value(self, value: Value, depth: int) -> int | None:
        return self._guess_sum(self.affine.of(value, min(32, value.type.bits)), depth + 1)

    def _guess_term(self, value: Value, depth: int) -> int | None:
        if not self.divergence[value] & LANE:
            return 0
        if isinstance(value, Parameter):  # The lane, or an index that a function was given.
            return 1
        if not isinstance(value, Instruction) or depth > _GUESS_DEPTH:
            return None
        op, candidates = value.op, value.operands
        constant = number_of(candidates[-1]) if candidates else None
        if op in ("udiv", "sdiv") or value.detail == QUOTIENT:
            # The middle of a search is as scattered as its ends.
            is_slight = constant is not None and constant < 16
            return None if is_slight and self._guess_value(candidates[0], depth) is None else 0
        if op in ("lshr", "ashr"):
            # As with a divisor, a count that is not known is taken to be large.
            is_far = constant >= 4 if constant else not self.divergence[candidates[1]] & LANE
            shifted = self._guess_value(candidates[0], depth)
            is_same = shifted == 0 and constant is not None
            return 0 if is_same or (is_far and shifted in (0, 1)) else None
        if op in ("mul", "shl"):
            return 0 if all(self._guess_value(each, depth) == 0 for each in candidates) else None
        if op == "and" and constant is not None and constant & 15 != 15:
            return _guess_after_mask(self._guess_value(candidates[0], depth), constant)
        if op == "or" and (constant or 0) & 15:
            return 0 if self._guess_value(candidates[0], depth) == 0 else None
        if op == "select":
            candidates = candidates[1:]
        elif op in ("phi", "urem", "srem", "sext", "zext", "trunc", "freeze"):
            candidates = candidates[:1]
        elif op not in ("and", "xor", "or") and value.detail not in _BOUNDED:
            return None
        strides = {self._guess_value(operand, depth) for operand in candidates}
        if strides == {0} and op not in _CHOICES:
            return 0
        strides.discard(0)
        return strides.pop() if len(strides) == 1 else None


def _guess_after_mask(stride: int | None, mask: int) -> int | None:
    """LLVM turns `i / 64 * 128` into `2 * i & -128`, and `i % 64 * 2` into `2 * i & 126`."""
    if stride is None or stride < 0 or stride & stride - 1:
        return None
    lane_bits = 15 * stride
    return {0: 0, lane_bits: stride}.get(mask & lane_bits)


def are_separate(first: Value, second: Value) -> bool:
    """Whether two roots point into different allocations."""
    if first is second:
        return False
    spaces = {_memory_of(first), _memory_of(second)}
    if len(spaces) > 1 and GENERIC not in spaces:
        return True
    return all(map(_is_unaliased, (first, second)))


def _is_unaliased(root: Value) -> bool:
    if isinstance(root, Parameter):
        return root.is_unaliased
    return isinstance(root, Global) or _is_private_variable(root)


def _is_private_variable(root: Value) -> bool:
    return isinstance(root, Instruction) and root.op == "alloca"


def _memory_of(root: Value) -> int:
    """Global and constant pointers can name one buffer, and a computed pointer may be a cast."""
    if not isinstance(root, Parameter | Global):
        return PRIVATE if _is_private_variable(root) else GENERIC
    space = space_of(root.type)
    return space if space in (PRIVATE, LOCAL, GENERIC) else GLOBAL
