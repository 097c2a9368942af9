"""Choose the width, and the dimension that lanes run along, by the cost model."""

import math
from collections.abc import Mapping

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.affine import trailing_zeros
from weftcl.compiler.analysis.data_branches import decided_by_ids, depth_under_data_branches
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import COLUMN, LANE, ROW
from weftcl.compiler.cpu.cost.calls import Work
from weftcl.compiler.cpu.cost.instructions import CACHE_BYTES, Pattern
from weftcl.compiler.cpu.cost.model import CostModel, Extent, fills
from weftcl.compiler.cpu.cost.traffic import CACHE_WAYS
from weftcl.compiler.cpu.effort import Effort
from weftcl.compiler.cpu.groups.bind_ids import Inputs
from weftcl.compiler.cpu.job import Job
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.plan import Lanes
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.types import VectorType
from weftcl.compiler.ir.values import Value
from weftcl.protocol.kernel import Size
from weftcl.protocol.launch import WIDEST_VECTOR
from weftcl.protocol.tuples import NamedTuple

_WORTHWHILE = 0.9
_CLEARLY_WORTHWHILE = 0.5
"""For lanes that mostly gather and scatter, or whose private variables outgrow the first-level
cache: they miss it more often than the model knows. Also for first code that is slow to compile."""
_MOSTLY = 0.75
_MANY_OPERATIONS = 3000
_MANY_WAYS = 128
"""Lanes seldom agree in a `switch` of more cases, whose masks take LLVM quadratic time."""
_DOUBT = 4
"""How far off the model can be."""
_TURNED = 1.3
"""Rows are long in dimension 0, whatever else we know."""
_MANY_NARROW = 0.15
_OTHER_WIDTH = 0.75
"""It must bring the time of the processor's natural one down to this."""
_NARROWEST = 4
_IS_FASTER = "one work-item at a time is faster"
_TOO_SMALL = "the work-groups are too small to fill a vector"
_BRIEF_ITEMS = 512
"""For so little work, 512-bit instructions cost the program more in clock speed than they gain."""


def choose_lanes(
    job: Job,
    graph: Graph,
    inputs: Inputs,
    callees: Mapping[str, Work],
    extent: Size | None,
    may_turn: bool,
) -> Lanes:
    """`extent` is the size of what one call loops over. `may_turn` allows any dimension."""
    variant, machine, effort = job.variant, job.machine, job.effort
    is_brief = variant.global_size and math.prod(variant.global_size) <= _BRIEF_ITEMS
    is_short = not graph.loops and not callees and sum(1 for _ in graph.instructions()) < 50
    if is_brief and is_short and machine.has_mask_registers:
        machine = machine._replace(register_bits=128)
    ids = inputs.working_ids()
    if extent and max(extent) < _NARROWEST and not variant.width:
        alone = _Layout(graph, inputs, (0, 1, 2), extent, machine, callees).option(1, effort)
        reason = f"{_IS_FASTER}: {_TOO_SMALL}"
        return Lanes(1, alone.dimensions, reason, is_latency_bound=_mostly_waits(alone))
    layouts: list[_Layout] = []
    options: list[_Option] = []
    for dim in sorted({0, *ids}):
        width = variant.width or _width_for(machine, extent[dim] if extent else None)
        if dim == 0 or may_turn or (extent and extent[dim] % width == 0):
            order = (dim, *sorted({0, 1, 2} - {dim}, key=lambda other: other not in ids))
            layouts.append(_Layout(graph, inputs, order, extent, machine, callees))
            options.append(layouts[-1].option(width, effort))
    best = min(options, key=_turned_cycles)
    if variant.width or (not effort.unrolls and _wins_clearly(best, graph, extent)):
        return Lanes(best.model.width, best.dimensions, is_latency_bound=_mostly_waits(best))
    scalars = [layouts[0].option(1, effort)]
    for layout in layouts[1:]:
        # Only memory can make one order of single work-items better than another.
        if scalars[-1].model.is_transposing:
            scalars.append(layout.option(1, effort))
    if effort.unrolls:
        pairs = zip(layouts, options, strict=True)
        best = min((_best_width(*pair, scalars[0], effort) for pair in pairs), key=_turned_cycles)
    scalar = scalars[0] if scalars[-1].model.is_transposing else min(scalars, key=_turned_cycles)
    if not may_turn:
        scalar = scalar._replace(dimensions=(0, 1, 2))
    lanes = _vectors_or_scalar(best, scalar, graph, extent, is_awaited=not effort.unrolls)
    return lanes._replace(is_latency_bound=_mostly_waits(best if lanes.width > 1 else scalar))


def _wins_clearly(best: "_Option", graph: Graph, extent: Size | None) -> bool:
    """Then a waiting program is spared the model of scalar code."""
    if _has_short_rows(best, extent) or _goes_many_ways(best, graph):
        return False
    return best.cycles < _CLEARLY_WORTHWHILE * best.model.least_scalar_cycles()


def _has_short_rows(option: "_Option", extent: Size | None) -> bool:
    return bool(extent and extent[option.dimensions[0]] < _NARROWEST)


def _goes_many_ways(option: "_Option", graph: Graph) -> bool:
    return any(len(graph.predecessors[join]) > _MANY_WAYS for join in option.model.divergence.joins)


def _mostly_waits(option: "_Option") -> bool:
    return option.model.share_waiting() > _MOSTLY


def _vectors_or_scalar(
    best: "_Option", scalar: "_Option", graph: Graph, extent: Size | None, is_awaited: bool
) -> Lanes:
    model, width = best.model, best.model.width
    if _goes_many_ways(best, graph):
        return Lanes(1, scalar.dimensions, "its work-items go too many different ways")
    has_short_rows = _has_short_rows(best, extent)
    frame = sum(inst.numbers[0] for inst in graph.instructions() if inst.op == "alloca")
    # A transposition needs tiles, whatever its lanes cost.
    is_scattered = model.share_apart() > _MOSTLY and not scalar.model.is_transposing
    is_large = model.operations() > _MANY_OPERATIONS
    is_costly = is_scattered or (is_large and is_awaited) or frame * width > CACHE_BYTES
    is_risky = is_costly and not _may_gain_much(best, scalar)
    worthwhile = _CLEARLY_WORTHWHILE if is_risky else _WORTHWHILE
    if has_short_rows or best.cycles > worthwhile * scalar.cycles:
        cause, place = _main_cause(model, has_short_rows)
        doubt = _WORTHWHILE if is_large else _DOUBT  # A tie is not worth seconds of compiling.
        may_win = model.chases_loads or best.cycles < doubt * scalar.cycles
        # Lanes cannot beat full registers, and their code would keep a core compiling for long.
        has_rival = may_win and not has_short_rows and not _fills_registers(scalar.model)
        reason = f"{_IS_FASTER}: {cause}"
        rival_width = _width_to_overlap_loads(best, extent) if has_rival else 0
        return Lanes(1, scalar.dimensions, reason, place, rival_width)
    on_ids = decided_by_ids(graph, model.divergence)
    branches = (loop.latches[0].terminator for loop in graph.loops)
    has_idle_lanes = any(model.divergence[b] and b.operands[0] not in on_ids for b in branches)
    is_doubtful = has_idle_lanes or best.cycles * _DOUBT > scalar.cycles
    return Lanes(width, best.dimensions, rival_width=1 if is_doubtful else 0)


def _may_gain_much(best: "_Option", scalar: "_Option") -> bool:
    """Whether lanes speed up a loop that may be all of the work, such as the rounds of a hash."""
    pairs = zip(best.model.cycles_in_open_loops(), scalar.model.cycles_in_open_loops(), strict=True)
    return any(_DOUBT * wide < single and _DOUBT * single > scalar.cycles for wide, single in pairs)


def _width_to_overlap_loads(option: "_Option", extent: Size | None) -> int:
    """While one register of a search waits for its gather, a second one can start its own."""
    width, columns = option.model.width, extent[option.dimensions[0]] if extent else 0
    return 2 * width if option.model.chases_loads and columns % (2 * width) == 0 else width


def _best_width(
    layout: "_Layout", usual: "_Option", scalar: "_Option", effort: Effort
) -> "_Option":
    """Fewer lanes can walk along rows without crowding the cache, and more fit narrow elements."""
    best, width, columns = usual, usual.model.width, layout.extent[0]
    if usual.model.walks_rows and usual.cycles > _WORTHWHILE * scalar.cycles:
        others = [CACHE_WAYS] if width > CACHE_WAYS else []
    elif usual.model.share_narrow() > _MANY_NARROW and layout.may_be_wider():
        others = [n for n in (2 * width, 4 * width) if n <= WIDEST_VECTOR and fills(n, columns)]
    else:
        others = []
    for other in (layout.option(each, effort) for each in others):
        best = other if other.cycles < _OTHER_WIDTH * best.cycles else best
    return best


def _turned_cycles(option: "_Option") -> float:
    return option.cycles * (_TURNED if option.dimensions[0] else 1)


def _width_for(machine: Machine, items: int | None) -> int:
    if items is None:
        return machine.natural_width
    return min(machine.natural_width, max(_NARROWEST, 1 << (items - 1).bit_length()))


class _Option(NamedTuple):
    cycles: float
    dimensions: tuple[int, ...]
    model: CostModel


class _Layout:
    """Tiles whose columns and rows run along two of the dimensions."""

    def __init__(
        self,
        graph: Graph,
        inputs: Inputs,
        dimensions: tuple[int, ...],
        extent: Size | None,
        machine: Machine,
        callees: Mapping[str, Work],
    ) -> None:
        self.callees = callees
        self.graph, self.dimensions, self.machine = graph, dimensions, machine
        ids = inputs.working_ids()
        lane, self.row = ids.get(dimensions[0]) or Value(inputs.index_type), ids.get(dimensions[1])
        sources = {lane: LANE | COLUMN} | ({self.row: ROW} if self.row else {})
        # Groups mostly start at a multiple of any width.
        starts = (value for (name, _), value in inputs.queries.items() if name == "group_start")
        zeros: dict[Value, int] = dict.fromkeys(starts, trailing_zeros(WIDEST_VECTOR))
        self.addresses = Addresses(Divergence(graph, sources), lane, zeros=zeros)
        columns, rows = (extent and extent[dim] for dim in dimensions[:2])
        self.extent: Extent = columns, rows if self.row else 1

    def may_be_wider(self) -> bool:
        """More lanes would make stores that cannot be masked slower, and callees' stacks larger."""
        depths = depth_under_data_branches(self.graph, self.addresses.divergence)
        masked = (inst for block in depths if depths[block] for inst in block.instructions)
        stored = (inst.operands[0].type.scalar for inst in masked if inst.op == "store")
        return not self.callees and all(map(self.machine.can_mask, stored))

    def option(self, width: int, effort: Effort) -> _Option:
        model = CostModel(
            self.graph, self.addresses, self.row, width, self.machine, self.callees, effort.unrolls
        )
        tile = model.best_tile(self.extent, effort.interior_budget(width))
        filled = min(1, (self.extent[0] or width) / width)
        return _Option(model.cycles(tile, self.extent) / filled, self.dimensions, model)


def _main_cause(model: CostModel, has_short_rows: bool) -> tuple[str, int]:
    """Why vectors are slow, and where."""
    if has_short_rows:
        return _TOO_SMALL, 0
    pieces = model.pieces
    shares = {inst: piece.weight * cost for piece in pieces for inst, cost in piece.costs.items()}
    apart = [
        i for piece in pieces for i, pattern in piece.patterns.items() if pattern is Pattern.APART
    ]
    atomics = [inst for inst in shares if inst.op in ops.ATOMICS]
    own_vectors = [inst for inst in shares if isinstance(inst.type, VectorType)]
    causes = {
        "the lanes would take turns at atomic operations": atomics,
        "neighbouring work-items use memory that lies far apart": apart,
        "the kernel's own vector types fill the registers": own_vectors,
    }
    cause = max(causes, key=lambda cause: sum(map(shares.__getitem__, causes[cause])))
    if not causes[cause]:
        return "its work-items have too little in common", 0
    return cause, max(causes[cause], key=shares.__getitem__).place


def _fills_registers(scalar: CostModel) -> bool:
    bits = scalar.prices.machine.register_bits
    shares = [
        (i, piece.weight * cost) for piece in scalar.pieces for i, cost in piece.costs.items()
    ]
    full = sum(s for i, s in shares if any(v.type.bits >= bits for v in (i, *i.operands)))
    return 2 * full >= sum(share for _, share in shares)
