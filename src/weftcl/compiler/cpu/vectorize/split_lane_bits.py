"""Compute once for a vector what does not depend on the low bits of a position.

A vector starts at a multiple of its width. So all of its lanes have the same `lid / 32` and
`lid < 128`, and their `lid % 32` are neighbours. Kernels for GPUs find their warps and lay out
their tiles in this way, and would otherwise get gathers and masks.
Needs: blocks with definitions before uses.
"""

from collections.abc import Mapping

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.affine import Sum, add_up, trailing_zeros
from weftcl.compiler.analysis.alignment import low_zeros
from weftcl.compiler.analysis.lanes import LANE
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import IntType
from weftcl.compiler.ir.values import Function, Instruction, Value, number_of

_OPERATIONS = frozenset({"lshr", "ashr", "udiv", "urem", "and", "or", "xor", "icmp"})


def split_lane_bits(
    function: Function, addresses: Addresses, width: int, zeros: Mapping[Value, int]
) -> bool:
    """`zeros` has the low bits of parameters that are known to be zero."""
    lane, changed = addresses.lane, False

    def expand(build: Builder, inst: Instruction) -> Value | None:
        nonlocal changed
        if inst.op not in _OPERATIONS or inst.flags == "disjoint":
            return None
        position, other = inst.operands
        number, type = number_of(other), position.type
        if number is None or not addresses.divergence[position] & LANE or type.bits < 16:
            return None
        total = addresses.affine.of(position, type.bits) if isinstance(type, IntType) else None
        step = addresses.lane_step(total) if total else None
        if not total or not step or step < 0:
            return None
        start = total.without(lane)
        block = _aligned_block(start, step * (width - 1), zeros)
        keeps_lanes = _keeps_lanes(inst, number, block) if block else None
        if keeps_lanes is None:
            return None
        changed = True
        shared = inst.copy([add_up(build, start.terms.items(), start.offset, type), other])
        shared.flags = ""
        result = build.emit(shared)
        return (
            build.add(result, build.mul(build.resize(lane, type), step)) if keeps_lanes else result
        )

    rewrite(function, expand)
    return changed


def _aligned_block(start: Sum, span: int, zeros: Mapping[Value, int]) -> int | None:
    """The least power of two such that all lanes lie in one aligned block of that size."""
    bits = [low_zeros(term, zeros) + trailing_zeros(f) for term, f in start.terms.items()]
    for size in (1 << n for n in range(min([15, *bits]) + 1)):
        if start.offset % size + span < size:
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
