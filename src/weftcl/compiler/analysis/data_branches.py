"""How deep each block lies under branches on work-items' own data.

Such a branch splits a vector, where one on ids alone mostly does not. So a vector nearly always
runs both sides, and a single work-item only one.
"""

from collections.abc import Container

from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.early import early_costs
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.values import Block, Value

_MAX_COST = 64


def decided_by_ids(graph: Graph, divergence: Divergence) -> Container[Value]:
    """The values that need no work-item's own data."""
    return early_costs(graph.instructions(), _MAX_COST, lambda value: not divergence[value])


def depth_under_data_branches(graph: Graph, divergence: Divergence) -> dict[Block, int]:
    depths = dict.fromkeys(graph.order, 0)
    if not divergence.partial:
        return depths
    on_ids = decided_by_ids(graph, divergence)
    for block in graph.order[1:]:
        dominator = graph.idom[block]
        branch = dominator.terminator
        is_side = graph.predecessors[block] == [dominator] and block in divergence.partial
        on_data = is_side and divergence[branch] and branch.operands[0] not in on_ids
        depths[block] = depths[dominator] + bool(on_data)
    return depths
