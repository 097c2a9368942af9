"""The control-flow graph: orders, dominators and loops. Nothing here recurses."""

from collections import defaultdict
from collections.abc import Iterator

from weftcl.compiler.ir.values import Block, Function, Instruction


def reverse_postorder(entry: Block) -> list[Block]:
    order, seen = [], {entry}
    stack = [(entry, reversed(entry.successors))]
    while stack:
        block, successors = stack[-1]
        for successor in successors:
            if successor not in seen:
                seen.add(successor)
                stack.append((successor, reversed(successor.successors)))
                break
        else:
            order.append(block)
            stack.pop()
    return order[::-1]


class Loop:
    def __init__(self, header: Block, latches: list[Block]) -> None:
        self.header = header
        self.latches = latches
        self.parent: Loop | None = None
        self.depth = 1
        self.is_innermost = True
        self.blocks: list[Block] = []
        """In the graph's order, with those of inner loops."""

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions


class Graph:
    """A snapshot of a function's reachable blocks.

    `order` puts each block before its successors, but for back edges, and keeps all that a block
    dominates right behind it.
    """

    def __init__(self, function: Function) -> None:
        postorder = reverse_postorder(function.blocks[0])
        self.predecessors: dict[Block, list[Block]] = {block: [] for block in postorder}
        for block in postorder:
            for successor in block.successors:
                self.predecessors[successor].append(block)
        self.idom = _immediate_dominators(postorder, self.predecessors)
        self.children: defaultdict[Block, list[Block]] = defaultdict(list)
        for block in postorder[1:]:
            self.children[self.idom[block]].append(block)
        self.order: list[Block] = []
        stack = postorder[:1]
        while stack:
            self.order.append(stack.pop())
            stack.extend(reversed(self.children[self.order[-1]]))
        self.index = {block: index for index, block in enumerate(self.order)}
        self._end = {block: index + 1 for block, index in self.index.items()}
        for block in reversed(self.order[1:]):
            parent = self.idom[block]
            self._end[parent] = max(self._end[parent], self._end[block])
        self.loops: list[Loop] = []
        """Natural loops, inner ones first."""
        self.loop_of: dict[Block, Loop] = {}
        self._find_loops()

    def instructions(self) -> Iterator[Instruction]:
        """Each one comes before its uses, but for those by phis."""
        for block in self.order:
            yield from block.instructions

    def dominates(self, first: Block, second: Block) -> bool:
        return self.index[first] <= self.index[second] < self._end[first]

    def dominated(self, block: Block) -> list[Block]:
        return self.order[self.index[block] : self._end[block]]

    def depth(self, block: Block) -> int:
        return self.loop_of[block].depth if block in self.loop_of else 0

    def contains(self, loop: Loop, block: Block) -> bool:
        inner = self.loop_of.get(block)
        while inner and inner.depth > loop.depth:
            inner = inner.parent
        return inner is loop

    def rare_blocks(self) -> set[Block]:
        """Those behind a branch that the source says is rarely taken."""
        rare: set[Block] = set()
        for block in self.order:
            branch = block.terminator
            if branch.numbers and branch.operands and block not in rare:
                side = branch.blocks[branch.numbers[0]]
                loop = self.loop_of.get(block)
                if self.predecessors[side] == [block] and (not loop or self.contains(loop, side)):
                    rare.update(self.dominated(side))
        return rare

    def frontiers(self) -> defaultdict[Block, list[Block]]:
        """For each block, the joins where its dominance ends."""
        frontiers: defaultdict[Block, list[Block]] = defaultdict(list)
        for block, predecessors in self.predecessors.items():
            for runner in predecessors:
                while runner is not self.idom[block] and frontiers[runner][-1:] != [block]:
                    frontiers[runner].append(block)
                    runner = self.idom[runner]
        return frontiers

    def _find_loops(self) -> None:
        for header in reversed(self.order):
            latches = [p for p in self.predecessors[header] if self.dominates(header, p)]
            if not latches:
                continue
            loop = self.loop_of[header] = Loop(header, latches)
            self.loops.append(loop)
            pending = list(latches)
            while pending:
                block = pending.pop()
                inner = self.loop_of.get(block)
                while inner and inner.parent:
                    inner = inner.parent
                if inner is None:
                    self.loop_of[block] = loop
                    pending += self.predecessors[block]
                elif inner is not loop:
                    inner.parent, loop.is_innermost = loop, False
                    pending += self.predecessors[inner.header]
        for loop in reversed(self.loops):
            loop.depth = loop.parent.depth + 1 if loop.parent else 1
        for block in self.order:
            around = self.loop_of.get(block)
            while around:
                around.blocks.append(block)
                around = around.parent


def _immediate_dominators(
    order: list[Block], predecessors: dict[Block, list[Block]]
) -> dict[Block, Block]:
    """Cooper, Harvey and Kennedy's iteration. The entry is its own dominator."""
    number = {block: index for index, block in enumerate(order)}
    idom = {order[0]: order[0]}
    open_blocks, changed = order[1:], True
    while changed:
        changed = False
        for block in open_blocks:
            if len(predecessors[block]) == 1:
                idom[block] = predecessors[block][0]
                continue
            # Latest first, so that a long chain of predecessors is climbed only once.
            *others, common = [p for p in predecessors[block] if p in idom]
            for other in reversed(others):
                while other is not common:
                    if number[other] > number[common]:
                        other = idom[other]
                    else:
                        common = idom[common]
            if idom.get(block) is not common:
                idom[block], changed = common, True
        open_blocks = [block for block in open_blocks if len(predecessors[block]) > 1]
    return idom
