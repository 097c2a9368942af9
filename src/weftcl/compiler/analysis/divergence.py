"""Which values differ between work-items, and along which axes.

A value varies if an operand does, if it is a phi where the two sides of a varying branch meet, or
if it leaves a loop that work-items leave at different times.
Needs: normal loops (`normalize_loops`), unless no branch varies.
"""

import heapq
from collections import defaultdict
from collections.abc import Mapping

from weftcl.compiler.analysis.lanes import EVERY_ITEM, LANE
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.plans import Strided
from weftcl.compiler.ir.values import Block, Instruction, Value, is_undefined


class Divergence:
    """`self[value]` has a bit from `lanes` for each axis along which the value may vary."""

    def __init__(self, graph: Graph, sources: Mapping[Value, int], branch_axes: int = EVERY_ITEM):
        """Only branches that vary along `branch_axes` count as varying."""
        self.varies: defaultdict[Value, int] = defaultdict(int)
        self.joins: defaultdict[Block, int] = defaultdict(int)
        """The blocks at which work-items arrive by different edges, or at different times."""
        self.partial: set[Block] = set()
        """The blocks that some work-items may skip while others run them."""
        self.graph = graph
        self._pending: list[Value] = []
        users: defaultdict[Value, list[Instruction]] = defaultdict(list)
        branches: dict[Value, Block] = {}
        for block in graph.order:
            branches[block.terminator] = block
            for inst in block.instructions:
                # A mask decides whether a load happens, not what it gives.
                for operand in inst.arguments if inst.op == "load" else inst.operands:
                    users[operand].append(inst)
                if _is_per_item(inst):
                    self._mark(inst, EVERY_ITEM)
                elif isinstance(inst.plan, Strided):
                    self._mark(inst, LANE)
        for source, axes in sources.items():
            self._mark(source, axes)
        varies = self.varies
        while self._pending:
            value = self._pending.pop()
            axes = varies[value]
            if value in branches and axes & branch_axes:
                self._spread_from_branch(branches[value], axes & branch_axes)
            for user in users.get(value, ()):
                new = axes & ~varies[user]
                if new and user.op in ("any", "first_lane"):
                    new &= ~(user.numbers[0] if user.op == "any" else LANE)
                if new:
                    varies[user] |= new
                    self._pending.append(user)

    def __getitem__(self, value: Value) -> int:
        return self.varies.get(value, 0)

    def _mark(self, value: Value, axes: int) -> None:
        if axes & ~self.varies[value]:
            self.varies[value] |= axes
            self._pending.append(value)

    def _spread_from_branch(self, block: Block, axes: int) -> None:
        graph = self.graph
        if len(block.successors) < 2:
            return
        loop = graph.loop_of.get(block)
        if loop and loop.header in block.successors:
            (after,) = (successor for successor in block.successors if successor is not loop.header)
            self.partial.update(loop.blocks)
            self.joins[after] |= axes
            for phi in after.phis():
                self._mark(phi, axes)
            return
        # Each side of the branch carries a label forward. Where two labels meet is a join.
        labels = {successor: successor for successor in block.successors}
        ahead = sorted(graph.index[successor] for successor in labels)
        while len(ahead) > 1:
            current = graph.order[heapq.heappop(ahead)]
            self.partial.add(current)
            for successor in current.successors:
                if graph.index[successor] <= graph.index[current]:
                    continue
                if successor not in labels:
                    labels[successor] = labels[current]
                    heapq.heappush(ahead, graph.index[successor])
                elif labels[successor] not in (labels[current], successor) or (
                    labels[successor] is successor and axes & ~self.joins[successor]
                ):
                    labels[successor] = successor
                    self._mark_join(successor, axes)

    def _mark_join(self, block: Block, axes: int) -> None:
        if not axes & ~self.joins[block]:
            return
        self.joins[block] |= axes
        for phi in block.phis():
            if not has_one_value(phi):
                self._mark(phi, axes)


def has_one_value(phi: Instruction) -> bool:
    """An undefined operand marks an edge whose work-items never use the phi.

    That holds for those that our passes make. `define_variables` removes the kernel's own.
    """
    return len({operand for operand in phi.operands if not is_undefined(operand)}) < 2


def _is_per_item(inst: Instruction) -> bool:
    """Whether each work-item must run the instruction itself, whatever its operands."""
    if inst.op in ops.ACCESSES:
        return not ops.is_plain_access(inst)
    return inst.op == "alloca" or (inst.op == "call" and inst.flags != "pure")
