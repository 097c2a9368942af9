"""Turn varying branches into masks, and keep uniform ones: Moll and Hack's partial linearization.

Blocks run in the graph's order. A varying branch goes to its first target and *owes* the other;
whoever passes an owed block's place in the order must run it. A block's mask says which work-items
are in it. Code that none may be in is skipped on `any(mask)`, so that whatever is uniform is
computed only when some work-item would have computed it.

Needs: normal loops.
Leaves: scalar code in which no branch varies along `axes`, and effects carry masks.
"""

from collections import defaultdict
from collections.abc import Container

from weftcl.compiler.analysis.divergence import Divergence, has_one_value
from weftcl.compiler.analysis.lanes import LANE
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.edges import incoming, retarget
from weftcl.compiler.ir.ssa import Variable, rebuild_ssa
from weftcl.compiler.ir.types import I1
from weftcl.compiler.ir.values import (
    FALSE,
    TRUE,
    Block,
    Function,
    Instruction,
    Value,
    is_undefined,
    undefined,
)
from weftcl.compiler.lower.simplify import simplify

_CHEAPER_THAN_A_BRANCH = 8


def linearize(
    function: Function,
    graph: Graph,
    divergence: Divergence,
    axes: int,
    harmless: Container[Instruction] = (),
) -> None:
    """`harmless` has the accesses that are cheap and safe even if no work-item makes them."""
    if any(divergence[block.terminator] & axes for block in graph.order if block.successors):
        unskipped = _cheap_blocks(graph, divergence, axes, harmless)
        _Linearizer(function, graph, divergence, axes, unskipped).run()
    simplify(function)
    for inst in function.instructions():
        if inst.mask is TRUE:
            inst.operands.pop()
            inst.masked = False


def _cheap_blocks(
    graph: Graph, divergence: Divergence, axes: int, harmless: Container[Instruction]
) -> set[Block]:
    """Those that are better run with an empty mask than skipped.

    A chain of short steps, as in an insertion into a sorted array, ends at a place that cannot be
    predicted. So only its first step is tested.
    """
    rare, cheap = graph.rare_blocks(), set[Block]()
    short: set[Block] = set()
    for block in reversed(graph.order):
        body, children = block.instructions[len(block.phis()) : -1], graph.children[block]
        is_header = (loop := graph.loop_of.get(block)) and loop.header is block
        if len(body) > _CHEAPER_THAN_A_BRANCH or block in rare or is_header:
            continue
        is_straight = len(block.successors) == 1
        if is_straight and not children and all(map(ops.is_speculatable, body)):
            cheap.add(block)
        is_safe = all(inst in harmless or ops.is_speculatable(inst) for inst in body)
        has_masks = is_straight or (block.successors and divergence[block.terminator] & axes)
        if is_safe and has_masks and short.issuperset(children):
            short.add(block)
    steps = (block for block in short if any(inst in harmless for inst in block.instructions))
    return cheap.union(*(graph.children[block] for block in steps))


class _Linearizer:
    def __init__(
        self, function: Function, graph: Graph, divergence: Divergence, axes: int, cheap: set[Block]
    ) -> None:
        self.function, self.graph, self.divergence, self.axes = function, graph, divergence, axes
        self.follows_dominator = _follow_their_dominator(graph)
        self.masks: dict[Block, Value] = {}
        self.arrivals = {block: Variable(I1) for block in graph.order}
        """The work-items that have taken an edge to a block."""
        self.phis = {block: block.phis() for block in graph.order}
        self.variables = {phi: Variable(phi.type) for phis in self.phis.values() for phi in phis}
        self.owed: defaultdict[Block, set[Block]] = defaultdict(set)
        self.varying_loops = {
            loop for loop in graph.loops if self._varies(loop.latches[0].terminator)
        }
        self.owed_outside: dict[Loop, set[Block]] = {}
        self.may_be_empty: set[Block] = set()
        self.rare = graph.rare_blocks()
        self.cheap = cheap
        self.replacements: dict[Value, Value] = {}

    def run(self) -> None:
        for block in self.graph.order:
            *body, terminator = block.instructions[len(self.phis[block]) :]
            block.instructions = []
            build = Builder(self.function, block)
            build.place = terminator.place
            mask = self.masks[block] = self._enter(build, block)
            for phi in self.phis[block]:
                self.replacements[phi] = build.append(self.variables[phi].get())
            for inst in body:
                self._emit(build, inst, mask)
            for child in self.graph.children[block]:
                self._reset(build, child)
            self._leave(build, block, terminator)
        self.function.replace(self.replacements)
        rebuild_ssa(self.function)

    def _enter(self, build: Builder, block: Block) -> Value:
        """Find the block's mask, and skip all that it dominates if the mask is empty."""
        dominator = self.graph.idom[block]
        if dominator is block:
            return TRUE
        loop, left = self.graph.loop_of.get(block), self._loop_left_for(block)
        if loop and loop.header is block:
            self.owed_outside[loop] = self.owed.pop(block, set())
            if loop in self.varying_loops:
                return build.append(self.arrivals[block].get())
        if left:
            return self.masks[self.graph.idom[left.header]]
        if block in self.follows_dominator:
            self.may_be_empty.discard(block)
            if dominator in self.may_be_empty:
                self.may_be_empty.add(block)
            return self.masks[dominator]
        if not self.owed[block]:  # No work-item of the enclosing loop waits anywhere else.
            self.may_be_empty.discard(block)
            return self.masks[loop.header] if loop else TRUE
        mask = build.append(self.arrivals[block].get())
        if block in self.may_be_empty and block not in self.cheap:
            self.may_be_empty.remove(block)
            inside = self.function.new_block()
            likely = False if block in self.rare and dominator not in self.rare else None
            build.branch(self._any(build, mask), inside, self._next(self.owed[block], None), likely)
            build.block = inside
        return mask

    def _loop_left_for(self, block: Block) -> Loop | None:
        dominator = self.graph.idom[block]
        loop = self.graph.loop_of.get(dominator)
        return loop if loop and dominator is loop.latches[0] else None

    def _emit(self, build: Builder, inst: Instruction, mask: Value) -> None:
        if mask is not TRUE:
            ops.drop_poison_flags(inst)
            if inst.op == "any":
                inst.operands[0] = build.binary("and", mask, inst.operands[0])
            elif ops.can_trap(inst) and self._varies(inst):
                if not self.divergence[inst] & LANE:  # One division still serves all lanes.
                    mask = build.append(Instruction("any", I1, [mask], numbers=(LANE,)))
                inst.operands[1] = build.select(mask, inst.operands[1], 1)
            elif inst.op in ops.ACCESSES or (inst.op == "call" and inst.flags != "pure"):
                inst.operands.append(mask)
                inst.masked = True
        build.append(inst)

    def _reset(self, build: Builder, block: Block) -> None:
        """Forget earlier iterations, before any edge to `block` can be taken."""
        build.append(self.arrivals[block].set(FALSE))
        loop = self.graph.loop_of.get(block)
        phis = [] if self._loop_left_for(block) else self.phis[block]
        if loop and loop.header is block:
            phis = phis + self.phis[self.graph.children[loop.latches[0]][0]]
        for phi in phis:
            build.append(self.variables[phi].set(undefined(phi.type)))

    def _leave(self, build: Builder, block: Block, terminator: Instruction) -> None:
        mask, targets = self.masks[block], list(terminator.blocks)
        edge_masks = [mask] * len(targets)
        if terminator.operands and targets:
            condition = build.freeze(terminator.operands[0])
            sides = (condition, build.invert(condition))
            edge_masks = [build.binary("and", mask, side) for side in sides]
        loop = self.graph.loop_of.get(block)
        if loop and block is loop.latches[0]:
            self._close_loop(build, loop, terminator, edge_masks[targets.index(loop.header)])
        elif self._varies(terminator) and targets:
            for target, edge_mask in zip(targets, edge_masks, strict=True):
                self._take_edge(build, block, target, edge_mask)
            build.jump(self._next(self.owed[block].union(targets), None))
        else:
            build.append(terminator)
            source = build.block
            for target in targets:
                if len(targets) > 1:
                    build.block = self.function.new_block()
                    retarget(source, target, build.block)
                else:
                    source.instructions.pop()
                self._take_edge(build, block, target, mask)
                filled = None if block in self.may_be_empty else target
                build.jump(self._next(self.owed[block] | {target}, filled))

    def _take_edge(self, build: Builder, source: Block, target: Block, mask: Value) -> None:
        arrived = build.append(self.arrivals[target].get())
        build.append(self.arrivals[target].set(build.binary("or", arrived, mask)))
        blends = self.divergence.joins[target] & self.axes
        for phi in self.phis[target]:
            value, variable = incoming(phi, source), self.variables[phi]
            if is_undefined(value):
                continue
            if blends and not has_one_value(phi):
                value = build.select(mask, value, build.append(variable.get()))
            build.append(variable.set(value))

    def _close_loop(self, build: Builder, loop: Loop, branch: Instruction, staying: Value) -> None:
        """A work-item's results are those of the last iteration that it was in."""
        latch, (after,) = loop.latches[0], self.graph.children[loop.latches[0]]
        self.owed[after] = self.owed_outside[loop]
        varies = loop in self.varying_loops
        for phi in self.phis[after]:
            value, variable = phi.operands[0], self.variables[phi]
            if varies:
                value = build.select(self.masks[latch], value, build.append(variable.get()))
            build.append(variable.set(value))
        for phi in self.phis[loop.header]:
            build.append(self.variables[phi].set(incoming(phi, latch)))
        if varies:
            build.append(self.arrivals[loop.header].set(staying))
            build.branch(self._any(build, staying), loop.header, after)
        else:
            build.append(branch)

    def _next(self, due: set[Block], filled: Block | None) -> Block:
        """The first block that is due, which owes the rest. Only `filled` surely has items."""
        first = min(due, key=self.graph.index.__getitem__)
        self.owed[first] |= due - {first}
        if first is not filled:
            self.may_be_empty.add(first)
        return first

    def _any(self, build: Builder, mask: Value) -> Value:
        return build.append(Instruction("any", I1, [mask], numbers=(self.axes,)))

    def _varies(self, inst: Instruction) -> bool:
        return bool(self.divergence[inst] & self.axes)


def _follow_their_dominator(graph: Graph) -> set[Block]:
    """The blocks that every work-item reaches which reached their immediate dominator."""
    followers = set()
    farthest: dict[Block, int] = {}
    for block in reversed(graph.order):
        reach = max((graph.index[successor] for successor in block.successors), default=0)
        for child in graph.children[block]:
            if reach <= graph.index[child]:
                followers.add(child)
            reach = max(reach, farthest[child])
        farthest[block] = reach
    return followers
