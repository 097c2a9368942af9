"""Choose the width, and the dimension that lanes run along, by a rough count of operations."""

import math
from typing import NamedTuple

from weftcl.compiler.analysis.affine import Affine, Sum
from weftcl.compiler.analysis.data_branches import depth_under_data_branches
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import LANE
from weftcl.compiler.analysis.loop_steps import step_in
from weftcl.compiler.analysis.spinning import find_spin_wait
from weftcl.compiler.cpu.groups.bind_ids import Inputs
from weftcl.compiler.cpu.groups.sub_groups import SUB_GROUP_IDS, sub_group_dimensions
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.vectorize.widen.sub_groups import SUB_GROUP_OPERATIONS
from weftcl.compiler.errors import NotVectorizableError
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.types import VectorType
from weftcl.compiler.ir.values import Instruction, Value
from weftcl.protocol.kernel import Size, Variant

_FREE = frozenset(
    {"phi", "gep", "bitcast", "freeze", "addrspacecast", "sext", "zext", "trunc", "br"}
)
_ITERATIONS = 8
_IDLE_LANES = 1.5
"""The price of a loop that lanes leave at different times."""
_STREAMING_GATHER = 6
"""For each lane that walks through memory of its own: too many for the hardware to prefetch."""
_LARGE_TABLE_BYTES = 1024
_LARGE_TABLE_GATHER = 4
"""For each lane that looks into a large table of its own: together they crowd the cache."""
_TAKEN = 0.7
"""How often one work-item takes a side of a branch on data, for each time that a vector does."""
_WORTHWHILE = 0.9
_DOUBT = 4
"""How far off the count of operations can be."""
_BRIEF_ITEMS = 512
"""For so little work, 512-bit instructions cost the program more in clock speed than they gain."""
_MAX_PRIVATE_BYTES = 1 << 20


class Lanes(NamedTuple):
    width: int
    dimensions: tuple[int, ...] | None = (0, 1, 2)
    """Those of a tile's columns, rows and planes. None puts lanes along the linear local id."""
    why_scalar: str = ""
    place: int = 0
    rival_width: int = 0
    """The width that was turned down, if it may be faster all the same."""
    are_sub_groups: bool = False
    may_interleave: bool = True
    """Whether several vectors may run in step. They may not if one can wait for another."""


def choose_lanes(
    graph: Graph,
    inputs: Inputs,
    machine: Machine,
    variant: Variant,
    extent: Size | None,
    may_turn: bool,
) -> Lanes:
    """`extent` is the size of what one call loops over. `may_turn` allows any dimension."""
    instructions = [inst for block in graph.order for inst in block.instructions]
    size = inputs.sub_group_size
    sub_groups = Lanes(size, sub_group_dimensions(size, extent), are_sub_groups=True)
    if any(inst.detail in SUB_GROUP_OPERATIONS for inst in instructions):
        return sub_groups._replace(may_interleave=not find_spin_wait(graph))
    if spin := find_spin_wait(graph):
        raise NotVectorizableError("a work-item may wait here for another", spin.place)
    if variant.width == 1:
        return Lanes(1, why_scalar="a width of 1 was asked for")
    if sum(inst.numbers[0] for inst in instructions if inst.op == "alloca") > _MAX_PRIVATE_BYTES:
        raise NotVectorizableError("each lane would need over 1 MiB of private memory")
    if variant.width is None and any(inst.detail in SUB_GROUP_IDS for inst in instructions):
        return sub_groups

    is_brief = variant.global_size and math.prod(variant.global_size) <= _BRIEF_ITEMS
    if is_brief and not graph.loops and len(instructions) < 50 and machine.has_mask_registers:
        machine = machine._replace(register_bits=128)
    ids = inputs.working_ids()
    options = []
    for dim in sorted({0, *ids}):
        width = variant.width or _width_for(machine, extent[dim] if extent else None)
        if dim == 0 or may_turn or (extent and extent[dim] % width == 0):
            cost = _Cost(graph, ids.get(dim) or Value(inputs.index_type), width, machine)
            filled = min(1, extent[dim] / width) if extent else 1
            # Rows are long in dimension 0, whatever else we know.
            options.append((cost.vector / filled * (1.3 if dim else 1), dim, width, cost))
    price, dim, width, cost = min(options, key=lambda option: option[:2])
    others = sorted({0, 1, 2} - {dim}, key=lambda other: other not in ids)
    if variant.width is None and price > _WORTHWHILE * cost.scalar:
        reason = "one work-item at a time is faster: " + cost.main_cause(extent and extent[dim] < 4)
        # Lanes cannot beat full registers, and their code would keep a core compiling for long.
        rival = width if price < _DOUBT * cost.scalar and cost.full < cost.scalar / 2 else 0
        return Lanes(1, why_scalar=reason, place=cost.worst_place, rival_width=rival)
    is_doubtful = cost.has_idle_lanes or price * _DOUBT > cost.scalar
    return Lanes(width, (dim, *others), rival_width=int(is_doubtful))


def _width_for(machine: Machine, items: int | None) -> int:
    if items is None:
        return machine.natural_width
    return min(machine.natural_width, max(4, 1 << (items - 1).bit_length()))


class _Cost:
    """Operations for each work-item, with `lane` across a vector and without vectors."""

    def __init__(self, graph: Graph, lane: Value, width: int, machine: Machine) -> None:
        self.width, self.machine = width, machine
        self.divergence = Divergence(graph, {lane: LANE})
        self.affine = Affine(self.divergence, lane)
        self.vector = self.scalar = self.gathers = 0.0
        self.full = 0.0
        """The part of `scalar` whose values fill a vector register."""
        self.worst_place = 0
        self.has_idle_lanes = False
        worst = 0.0
        depths = depth_under_data_branches(graph, self.divergence)
        rare = graph.rare_blocks()
        for block in (block for block in graph.order if block not in rare):
            weight = idle = 1.0
            loop = graph.loop_of.get(block)
            while loop:
                weight *= _ITERATIONS
                if self.divergence[loop.latches[0].terminator]:
                    idle, self.has_idle_lanes = _IDLE_LANES, True
                loop = loop.parent
            for inst in block.instructions:
                if inst.op in _FREE:
                    continue
                type = ops.accessed_value(inst).type if inst.op in ops.ACCESSES else inst.type
                alone = weight * _TAKEN ** depths[block] * machine.registers_for(type.bits)
                self.scalar += alone
                self.full += alone if type.bits >= machine.register_bits else 0
                share = weight * idle * self._for_vector(inst, graph.loop_of.get(block)) / width
                self.vector += share
                if inst.op in ops.ACCESSES:
                    self.gathers += share
                    if share > worst:
                        worst, self.worst_place = share, inst.place

    def main_cause(self, short_rows: object) -> str:
        if short_rows:
            return "the work-groups are too small to fill a vector"
        if self.gathers > self.vector / 2:
            return "neighbouring work-items use memory that lies far apart"
        return "the kernel's own vector types fill the registers"

    def _for_vector(self, inst: Instruction, loop: Loop | None) -> float:
        if not self.divergence[inst] & LANE:
            return 1
        type = ops.accessed_value(inst).type if inst.op in ops.ACCESSES else inst.type
        count = type.count if isinstance(type, VectorType) else 1
        whole = count * self.machine.registers_for(self.width * type.scalar.bits)
        if inst.op in ("extractelement", "insertelement", "shufflevector"):
            return 0
        if inst.op not in ops.ACCESSES:
            return whole
        root, total = self.affine.of_address(ops.address(inst), 32)
        private = isinstance(root, Instruction) and root.op == "alloca"
        stride = self.affine.likely_stride(total)
        if not ops.is_plain_access(inst):
            return self.width
        if stride == 0 and (private or not self.divergence[root]):
            return whole
        if stride is not None and not private and 0 < abs(stride) <= 4 * type.size:
            return whole * (1 if abs(stride) == type.scalar.size else 3)
        if isinstance(root, Instruction) and private and root.numbers[0] >= _LARGE_TABLE_BYTES:
            return _LARGE_TABLE_GATHER * count * self.width
        if loop and not private and _streams(loop, total):
            return _STREAMING_GATHER * count * self.width
        return min(count, 4) * self.width * (3 if inst.op == "store" else 2)


def _streams(loop: Loop, address: Sum) -> bool:
    """Whether a loop takes small steps through memory that no outer loop comes back to."""
    outer = loop.parent
    while outer and step_in(outer, address):
        outer = outer.parent
    return outer is None and 0 < abs(step_in(loop, address)) < 64
