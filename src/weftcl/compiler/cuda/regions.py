"""Where the work-items that share a thread may part ways, and which values differ among them.

They part at a branch whose condition varies, and meet again at its immediate post-dominator.
Needs: one `ret`, which every block can reach.
"""

from collections.abc import Iterable

from weftcl.compiler.analysis.liveness import live_on_entry
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.values import Block, Function, Instruction, Value
from weftcl.protocol.tuples import NamedTuple

BARRIER = "__weft_barrier"


class Region(NamedTuple):
    """What a branch can reach before `join`. In a loop, that may include the branch's own block."""

    blocks: list[Block]
    join: Block


class Regions:
    def __init__(
        self, function: Function, graph: Graph, joins: dict[Block, Block], sources: Iterable[Value]
    ) -> None:
        self.of: dict[Block, Region] = {}
        """By the block that ends in the varying branch."""
        self.varying: set[Value] = set()
        self._users = function.users()
        live = live_on_entry(graph, set(joins.values()).__contains__)
        pending = [*sources, *filter(_is_own, graph.instructions())]
        while pending:
            self.varying |= self.dependents(pending)
            pending = []
            for block in graph.order:
                if block.terminator in self.varying and block not in self.of:
                    join = joins[block]
                    self.of[block] = region = Region(_between(graph, block, join), join)
                    made = {inst for each in region.blocks for inst in each.instructions}
                    pending += [*join.phis(), *made.intersection(live[join])]

    def dependents(self, values: Iterable[Value]) -> set[Value]:
        """The values, and all that are computed from them."""
        found = set(values)
        pending = list(found)
        while pending:
            fresh = set(self._users[pending.pop()]) - found
            found |= fresh
            pending += fresh
        return found


def find_joins(graph: Graph) -> dict[Block, Block] | None:
    """Each block's immediate post-dominator. None if some block leads to no `ret`."""
    mirror = {block: Block([Instruction("br")]) for block in graph.order}
    for block, twin in mirror.items():
        twin.terminator.blocks = [mirror[source] for source in graph.predecessors[block]]
    ends = [mirror[block] for block in graph.order if block.terminator.op == "ret"]
    if len(ends) != 1:
        return None
    dominators = Graph(Function("", blocks=ends)).idom
    original = {twin: block for block, twin in mirror.items()}
    if len(dominators) < len(mirror):
        return None
    return {original[twin]: original[join] for twin, join in dominators.items()}


def _is_own(inst: Instruction) -> bool:
    """Whether each work-item must run the instruction itself, whatever its operands."""
    if inst.op == "call":
        return ops.has_effect(inst) and inst.detail != BARRIER
    return inst.op in ops.ATOMICS


def _between(graph: Graph, branch: Block, join: Block) -> list[Block]:
    found, pending = {join}, list(branch.successors)
    while pending:
        if (block := pending.pop()) not in found:
            found.add(block)
            pending += block.successors
    return sorted(found - {join}, key=graph.index.__getitem__)
