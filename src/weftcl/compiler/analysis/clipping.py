"""Find regions in which only the first work-items do anything, as under `if (lid < s)`."""

from typing import NamedTuple

from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.early import early_costs
from weftcl.compiler.analysis.lanes import Position
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.values import Block, Function, Instruction, Value

_SWAPPED = {"ult": "ugt", "ule": "uge", "slt": "sgt", "sle": "sge", "eq": "eq", "ne": "ne"}
_SWAPPED |= {after: before for before, after in _SWAPPED.items()}
_NEGATED = {"ult": "uge", "ule": "ugt", "slt": "sge", "sle": "sgt", "eq": "ne"}
_NEGATED |= {after: before for before, after in _NEGATED.items()}


class Bound(NamedTuple):
    """Ids along the lane axis stay below `value`, or reach it if `inclusive`."""

    value: Value
    inclusive: bool
    signed: bool


def find_bounds(region: Function, position: Position) -> list[Bound] | None:
    """Bounds such that a work-item past all of them has no effect but what every item has."""
    graph = Graph(region)
    divergence = Divergence(graph, position.sources, branch_axes=0)
    early = early_costs(region.instructions(), 16)

    def is_known(value: Value) -> bool:
        return not divergence[value] and (value in early or not isinstance(value, Instruction))

    bounds: list[Bound] = []
    bounded: set[Block] = set()
    for block in graph.order:
        if block in bounded:
            continue
        for inst in block.instructions[:-1]:
            if divergence[inst] and (ops.has_effect(inst) or inst.op == "phi"):
                return None
        if not divergence[block.terminator]:
            continue
        for outcome, side in zip((True, False), block.successors, strict=True):
            bound = _bound(block.terminator.operands[0], outcome, position)
            if bound and graph.predecessors[side] == [block] and is_known(bound.value):
                bounds.append(bound)
                bounded.update(graph.dominated(side))
                break
        else:
            return None
    merges = (phi for block in graph.order if block not in bounded for phi in block.phis())
    return None if any(not bounded.isdisjoint(phi.blocks) for phi in merges) else bounds


def _bound(condition: Value, outcome: bool, position: Position) -> Bound | None:
    if not isinstance(condition, Instruction) or condition.op != "icmp":
        return None
    predicate = condition.detail if outcome else _NEGATED[condition.detail]
    left, right = condition.operands
    if _is_id(right, position):
        left, right, predicate = right, left, _SWAPPED[predicate]
    if not _is_id(left, position) or predicate not in ("ult", "ule", "slt", "sle", "eq"):
        return None
    return Bound(right, not predicate.endswith("lt"), predicate[0] == "s")


def _is_id(value: Value, position: Position) -> bool:
    while isinstance(value, Instruction) and value.op in ("zext", "sext"):
        value = value.operands[0]
    return isinstance(value, Instruction) and value.operands == [position.column, position.lane]
