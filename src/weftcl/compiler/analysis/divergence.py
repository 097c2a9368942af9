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

_IRREGULAR = ops.ACCESSES | {"alloca", "call", "any", "first_lane"}
"""Any other operation varies as its operands do."""


class Divergence:
    """`self[value]` has a bit from `lanes` for each axis along which the value may vary."""

    def __init__(self, graph: Graph, sources: Mapping[Value, int], branch_axes: int = EVERY_ITEM):
        """Only branches that vary along `branch_axes` count as varying."""
        self.varies: defaultdict[Value, int] = defaultdict(int, sources)
        self.joins: defaultdict[Block, int] = defaultdict(int)
        """The blocks at which work-items arrive by different edges, or at different times."""
        self.partial: set[Block] = set()
        """The blocks that some work-items may skip while others run them."""
        self.graph = graph
        self._branch_axes = branch_axes
        self._pending: dict[Value, None] = {}
        """The values that have changed since their users were looked at."""
        self._sweep()
        for phi in [phi for block in graph.order for phi in block.phis()]:
            for operand in phi.operands:
                self._mark(phi, self[operand])
        if self._pending:
            self._follow_changes()

    def __getitem__(self, value: Value) -> int:
        return self.varies.get(value, 0)

    def _sweep(self) -> None:
        """This finds all but what comes round a loop, and needs no use lists."""
        varies = self.varies
        for block in self.graph.order:
            for phi in block.phis():
                self._pending.pop(phi, None)
            for inst in block.instructions:
                axes = 0
                # A mask decides whether a load happens, not what it gives.
                for operand in inst.arguments if inst.op == "load" else inst.operands:
                    if operand in varies:
                        axes |= varies[operand]
                if inst.op in _IRREGULAR:
                    axes = _result_axes(inst, axes)
                if axes:
                    varies[inst] |= axes
            self._spread_from_branch(block)

    def _follow_changes(self) -> None:
        users: defaultdict[Value, list[Instruction]] = defaultdict(list)
        for inst in self.graph.instructions():
            for operand in inst.arguments if inst.op == "load" else inst.operands:
                users[operand].append(inst)
        branches: dict[Value, Block] = {block.terminator: block for block in self.graph.order}
        while self._pending:
            value, _ = self._pending.popitem()
            if value in branches:
                self._spread_from_branch(branches[value])
            for user in users.get(value, ()):
                self._mark(user, _result_axes(user, self.varies[value]))

    def _mark(self, value: Value, axes: int) -> None:
        if axes & ~self[value]:
            self.varies[value] |= axes
            self._pending[value] = None

    def _spread_from_branch(self, block: Block) -> None:
        graph, axes = self.graph, self[block.terminator] & self._branch_axes
        if not axes or len(block.successors) < 2:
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


def _result_axes(inst: Instruction, of_operands: int) -> int:
    if inst.op in ("any", "first_lane"):
        return of_operands & ~(inst.numbers[0] if inst.op == "any" else LANE)
    if _is_per_item(inst):
        return EVERY_ITEM
    return of_operands | LANE if isinstance(inst.plan, Strided) else of_operands


def _is_per_item(inst: Instruction) -> bool:
    """Whether each work-item must run the instruction itself, whatever its operands."""
    if inst.op in ops.ACCESSES:
        return not ops.is_plain_access(inst)
    return inst.op == "alloca" or (inst.op == "call" and inst.flags != "pure")
