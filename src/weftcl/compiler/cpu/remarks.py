"""Tell the author of a kernel what became of it, by source line."""

from collections import Counter
from collections.abc import Iterator

from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import LANE, Tile
from weftcl.compiler.cpu.plan import Plan
from weftcl.compiler.cpu.vectorize.widen.lane_by_lane import can_combine
from weftcl.compiler.cpu.vectorize.widen.memory import is_shuffled
from weftcl.compiler.cpu.vectorize.widen.sub_groups import SUB_GROUP_OPERATIONS
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.plans import Gather, Lookup, Strided
from weftcl.compiler.ir.types import StructType
from weftcl.compiler.ir.values import Instruction, Module


def write_remarks(name: str, plan: Plan, module: Module) -> str:
    lanes = plan.lanes
    if lanes.width == 1:
        file, line, _ = module.locate(lanes.place)
        where = f" ({file}:{line})" if line else ""
        return f"Kernel {name} was not vectorized: {lanes.why_scalar}{where}\n" + _on_tiles(plan)
    lines = [f"Kernel {name} was successfully vectorized ({lanes.width})"]
    if lanes.dimensions and lanes.dimensions[0]:
        lines.append(f"  lanes run along dimension {lanes.dimensions[0]}")
    lines += _on_tiles(plan).splitlines()
    found = Counter((*module.locate(place)[:2], remark) for place, remark in _findings(plan))
    for (file, line, remark), count in sorted(found.items()):
        times = f" ({count} times)" if count > 1 and remark != "masked region" else ""
        lines.append(f"  {file}:{line}: {remark}{times}" if line else f"  {remark}{times}")
    return "\n".join(lines) + "\n"


def _on_tiles(plan: Plan) -> str:
    tiles = [versions.interior.tile for versions in plan.versions if versions.interior]
    tile = max(tiles, key=lambda tile: tile.vectors, default=Tile(1))
    if tile.vectors == 1:
        return ""
    unit = "vectors" if tile.width > 1 else "work-items"
    return f"  up to {tile.vectors} {unit} are interleaved ({tile.columns} x {tile.rows})\n"


def _findings(plan: Plan) -> Iterator[tuple[int, str]]:
    """In the version of each region that most work-items run."""
    for versions in plan.versions:
        version = versions.usual
        rare = Graph(version.function).rare_blocks()
        usual = (block for block in version.function.blocks if block not in rare)
        for inst in (inst for block in usual for inst in block.instructions):
            if inst.op == "br":
                test = inst.operands[0] if inst.operands and not inst.numbers else None
                if isinstance(test, Instruction) and test.op == "any" and test.place:
                    yield test.place, "masked region"
            elif ops.is_plain_access(inst):
                if remark := _on_access(inst):
                    yield inst.place, remark
            elif inst.op == "prefetch" or inst.detail in SUB_GROUP_OPERATIONS:
                continue
            elif _takes_turns(inst, version.divergence):
                yield inst.place, "lanes take turns"


def _takes_turns(inst: Instruction, divergence: Divergence) -> bool:
    if can_combine(inst):
        return bool(divergence[ops.address(inst)] & LANE)
    return bool(divergence[inst] & LANE) and ops.has_effect(inst) and inst.flags != ops.WIDENABLE


def _on_access(inst: Instruction) -> str:
    name = "gather" if inst.op == "load" else "scatter"
    moved = ops.accessed_value(inst).type
    size = (moved.fields[0] if isinstance(moved, StructType) else moved).size
    unless_neighbours = f"{name}, unless the lanes turn out to be neighbours"
    match inst.plan:
        case Strided(stride) if abs(stride) == size or is_shuffled(inst.plan, size):
            return ""
        case Gather(likely_stride=stride) if stride:
            return unless_neighbours
        case Strided(offsets=offsets) | Gather(offsets=offsets) if len(offsets) > 1:
            return f"{name} of {len(offsets)} neighbouring elements, with a transpose"
        case Strided(stride):
            return f"{name}, with a stride of {stride} bytes"
        case Lookup(table_bytes=0):
            return unless_neighbours
        case Gather():
            return name
    return ""
