"""Give any control flow one simple form.

Leaves: one return, and loops that have one way in and one way out. A loop is entered from a block
that does nothing else, and left only at its one latch, for a new block whose phis are the only
outside uses of the loop's values. LLVM undoes this for the loops that stay uniform.
"""

from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.edges import Hub, add_incoming, merge_edges
from weftcl.compiler.ir.types import I1, VOID
from weftcl.compiler.ir.values import (
    TRUE,
    Block,
    Function,
    Instruction,
    Value,
    constant,
    undefined,
)
from weftcl.compiler.lower.make_reducible import make_reducible


def normalize_loops(function: Function) -> Graph:
    end = _unify_returns(function)
    graph = make_reducible(function)
    if not graph.loops:
        function.blocks = list(graph.order)
        return graph
    for loop in graph.loops:
        outside = [p for p in graph.predecessors[loop.header] if p not in loop.latches]
        merge_edges(function, outside, loop.header)
        if len(loop.latches) > 1:
            merge_edges(function, loop.latches, loop.header)
    # Inner loops first: the blocks behind their exits can belong to outer ones.
    for depth in range(max(loop.depth for loop in graph.loops), 0, -1):
        graph = Graph(function)
        function.blocks = list(graph.order)
        loops = [loop for loop in graph.loops if loop.depth == depth]
        _route_outside_uses(function, [_SingleExit(function, graph, loop, end) for loop in loops])
    graph = Graph(function)
    function.blocks = list(graph.order)
    return graph


def _unify_returns(function: Function) -> Block:
    """`unreachable` returns too: lanes that are switched off may well get there."""
    returning = [block for block in function.blocks if not block.successors]
    build = Builder(function)
    results = [
        (block.terminator.operands or [undefined(function.result)])[0] for block in returning
    ]
    if function.result is VOID:
        build.ret()
    else:
        build.ret(build.phi(function.result, *zip(results, returning, strict=True)))
    for block in returning:
        block.instructions[-1] = Instruction("br", blocks=[build.block])
    return build.block


class _SingleExit:
    """Makes the latch a loop's only exit."""

    def __init__(self, function: Function, graph: Graph, loop: Loop, end: Block) -> None:
        self.blocks = set(loop.blocks)
        self._graph = graph
        self._hub: Hub | None = None
        self._copies: dict[Value, Value] = {}
        (self._latch,) = loop.latches
        exits = [(b, to) for b in loop.blocks for to in b.successors if to not in self.blocks]
        if not exits:
            self._latch = merge_edges(function, [self._latch], loop.header)
            self._latch.instructions[-1] = Instruction(
                "br", VOID, [TRUE], blocks=[loop.header, end]
            )
            self.blocks.add(self._latch)
            for phi in end.phis():
                add_incoming(phi, undefined(phi.type), self._latch)
            exits = [(self._latch, end)]
        if [source for source, _ in exits] == [self._latch]:
            self._after = merge_edges(function, [self._latch], exits[0][1])
            return
        hub = self._hub = Hub(function, [*exits, (self._latch, loop.header)])
        self.blocks.update([hub.block, *hub.sources])
        after = Builder(function)
        self._after, self._latch = after.block, hub.block
        stay = hub.phi(constant(I1, target is loop.header) for _, target in hub.edges)
        hub.build.place = exits[-1][0].terminator.place
        hub.build.branch(stay, loop.header, after.block)
        hub.connect(hub.block, loop.header)
        hub.dispatch(after, list(dict.fromkeys(target for _, target in exits)))

    def outside_copy(self, value: Value, home: Block) -> Value:
        if value not in self._copies:
            at_latch = value
            if self._hub and home is not self._hub.block:
                at_latch = self._hub.phi(
                    value
                    if target not in self.blocks and self._graph.dominates(home, source)
                    else undefined(value.type)
                    for source, target in self._hub.edges
                )
            copy = Instruction("phi", value.type, [at_latch], blocks=[self._latch])
            self._after.instructions.insert(0, copy)
            self._copies[value] = copy
        return self._copies[value]


def _route_outside_uses(function: Function, loops: list[_SingleExit]) -> None:
    homes: dict[Value, tuple[_SingleExit, Block]] = {
        inst: (loop, block)
        for loop in loops
        for block in loop.blocks
        for inst in block.instructions
    }
    for block, instructions in [(block, list(block.instructions)) for block in function.blocks]:
        for inst in instructions:
            for index, operand in enumerate(inst.operands):
                if operand in homes and block not in homes[operand][0].blocks:
                    loop, home = homes[operand]
                    inst.operands[index] = loop.outside_copy(operand, home)
