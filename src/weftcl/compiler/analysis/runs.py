"""How integers and addresses change within each aligned run of lanes.

Kernels lay their work-items out in narrow tiles, with `lid % 8` and `lid / 8`. Across a vector such
an index has no stride. Within each run of 8 lanes it has one, since a run starts at a multiple of
its length.
"""

import math

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.affine import Sum, trailing_zeros
from weftcl.compiler.analysis.alignment import low_zeros
from weftcl.compiler.analysis.lanes import LANE
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.types import IntType
from weftcl.compiler.ir.values import Instruction, Value, number_of

_OPERATIONS = frozenset({"lshr", "ashr", "udiv", "urem", "and", "or", "xor", "icmp"})
_MAX_DEPTH = 16
_MOST_BLOCK_BITS = 15


class Runs:
    def __init__(self, addresses: Addresses, length: int) -> None:
        self.addresses, self.length = addresses, length
        self._zeros_at_start = {**addresses.zeros, addresses.lane: trailing_zeros(length)}
        self._steps: dict[Value, int | None] = {addresses.lane: 1}

    def stride(self, access: Instruction) -> int | None:
        """The bytes between neighbouring lanes of a run, if that is certain."""
        root, total = self.addresses.of(access)
        return None if self.addresses.divergence[root] & LANE else self._step_of_sum(total, 0)

    def step_after(self, inst: Instruction, depth: int = 0) -> int | None:
        """For a division, mask or the like by a constant: its operand's step, or 0, if certain."""
        if inst.op not in _OPERATIONS or inst.flags == "disjoint":
            return None
        position, number = inst.operands[0], number_of(inst.operands[1])
        if number is None or not isinstance(position.type, IntType):
            return None
        if position.type.bits <= _MOST_BLOCK_BITS or not self.addresses.divergence[position] & LANE:
            return None
        total = self.addresses.affine.of(position, position.type.bits)
        step = self._step_of_sum(total, depth)
        if not step or step < 0 or not (block := self._block(total, step)):
            return None
        if inst.op == "and" and number % block:  # LLVM drops from a mask the bits that are zero.
            number |= math.gcd(step, total.offset, block) - 1
        keeps_lanes = _keeps_lanes(inst, number, block)
        return None if keeps_lanes is None else step * keeps_lanes

    def _step_of_sum(self, total: Sum, depth: int) -> int | None:
        step = 0
        for term, factor in total.terms.items():
            if (own := self._step(term, depth + 1)) is None:
                return None
            step += own * factor
        return step

    def _step(self, term: Value, depth: int) -> int | None:
        if not self.addresses.divergence[term] & LANE:
            return 0
        if term not in self._steps and isinstance(term, Instruction) and depth < _MAX_DEPTH:
            step = self.step_after(term, depth)
            self._steps[term] = 0 if step is None and self._is_shared(term, depth) else step
        return self._steps.get(term)

    def _is_shared(self, inst: Instruction, depth: int) -> bool:
        """A mask could leave the first lane of a run without the value that the others load."""
        is_load = inst.op == "load" and not inst.flags and not inst.masked
        return (is_load or ops.is_speculatable(inst)) and all(
            self._step(operand, depth + 1) == 0 for operand in inst.operands
        )

    def _block(self, position: Sum, step: int) -> int | None:
        """The least power of two such that a run's values lie in one aligned block of that size."""
        zeros, terms = self._zeros_at_start, position.terms.items()
        bits = [low_zeros(term, zeros) + trailing_zeros(factor) for term, factor in terms]
        for size in (1 << n for n in range(min([_MOST_BLOCK_BITS, *bits]) + 1)):
            if position.offset % size + step * (self.length - 1) < size:
                return size
        return None


def _keeps_lanes(inst: Instruction, number: int, block: int) -> bool | None:
    """Whether the lanes' results are as far apart as their positions, or the same, or neither."""
    low = number % block
    if inst.op in ("lshr", "ashr"):
        return False if 0 < number < inst.type.bits and 1 << number >= block else None
    if inst.op == "icmp":
        edge = {"lt": 0, "ge": 0, "gt": block - 1, "le": block - 1}.get(inst.detail[1:])
        return False if low == edge else None
    if inst.op == "and" and low == block - 1:
        return True
    return inst.op not in ("and", "udiv") if low == 0 and number else None
