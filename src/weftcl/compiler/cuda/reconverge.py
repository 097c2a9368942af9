"""Bring a warp's lanes together again before they ask which of them are active.

Lanes that have parted at a branch or in a loop may go on apart, and a shuffle or a ballot would
then see only some of those that the source sends there.
"""

import functools
from collections.abc import Iterable

from weftcl.compiler.cuda.regions import find_joins
from weftcl.compiler.ir.builder import Builder, before_terminator, rewrite
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import Hub
from weftcl.compiler.ir.types import I32, VOID
from weftcl.compiler.ir.values import Block, Function, Instruction, Value, undefined
from weftcl.compiler.lower.normalize_loops import normalize_loops

_ACTIVE_LANES = "__weft_active_lanes"


def reconverge(function: Function) -> bool:
    """Return whether anything changed.

    The lanes are counted just behind the branch that selects them, and wait for each other only
    before such branches. Waiting at every join would hang a lane that has won a lock from others.
    """
    if not any(inst.calls(_ACTIVE_LANES) for inst in function.instructions()):
        return False
    graph = normalize_loops(function)
    while True:
        heads = _find_heads(graph)
        calls = {
            inst: block
            for block in graph.order
            for inst in block.instructions
            if inst.calls(_ACTIVE_LANES)
        }
        counted = _heads_that_lead_to(calls.values(), heads, graph)
        if not (join := next((head for head in counted if _is_join(head, graph)), None)):
            break
        _meet_before(function, graph, join)
        graph = Graph(function)
    lanes = {head: _count_lanes(function, head) for head in counted}
    for source in dict.fromkeys(each for head in lanes for each in graph.predecessors[head]):
        with before_terminator(function, source) as build:
            build.call("llvm.nvvm.bar.warp.sync", VOID, lanes[heads[source]])

    def expand(build: Builder, inst: Instruction) -> Value | None:
        return lanes[heads[calls[inst]]] if inst in calls else None

    rewrite(function, expand)
    return True


def _find_heads(graph: Graph) -> dict[Block, Block]:
    """For each block, the first of those that every work-item passes exactly as often."""
    joins = find_joins(graph)
    assert joins, "normal loops all have a way out"
    heads: dict[Block, Block] = {}
    for block in graph.order:
        head, join = heads.setdefault(block, block), joins[block]
        while graph.depth(join) > graph.depth(block):
            join = joins[join]
        if graph.dominates(block, join) and graph.loop_of.get(join) is graph.loop_of.get(block):
            heads.setdefault(join, head)
    return heads


def _heads_that_lead_to(
    blocks: Iterable[Block], heads: dict[Block, Block], graph: Graph
) -> Iterable[Block]:
    found: dict[Block, None] = {}
    pending = [heads[block] for block in blocks]
    for head in pending:
        if head not in found:
            found[head] = None
            pending += (heads[source] for source in graph.predecessors[head])
    return found


def _is_join(block: Block, graph: Graph) -> bool:
    return sum(not graph.dominates(block, source) for source in graph.predecessors[block]) > 1


def _meet_before(function: Function, graph: Graph, join: Block) -> None:
    """Lanes reach `join` by several ways, as for `a || b`, and others pass it by.

    All of them now meet at a hub, whose one branch selects those for `join`.
    """
    between, pending = {graph.idom[join]}, list(graph.predecessors[join])
    for block in pending:
        if block not in between:
            between.add(block)
            pending += graph.predecessors[block]
    sources = sorted(between, key=graph.index.__getitem__)
    edges = [(source, to) for source in sources for to in source.successors if to not in between]
    hub = Hub(function, edges)
    hub.dispatch(hub.build, list(dict.fromkeys([join, *(target for _, target in edges)])))
    homes: dict[Value, Block] = {inst: block for block in sources for inst in block.instructions}

    @functools.cache
    def carried(value: Value) -> Value:
        reaches = (graph.dominates(homes[value], source) for source, _ in edges)
        return hub.phi(value if is_there else undefined(value.type) for is_there in reaches)

    for block in graph.order:
        for inst in () if block in between else block.instructions:
            inst.operands = [carried(each) if each in homes else each for each in inst.operands]


def _count_lanes(function: Function, block: Block) -> Value:
    start = len(block.phis())
    block.instructions, rest = block.instructions[:start], block.instructions[start:]
    active = Builder(function, block).call(_ACTIVE_LANES, I32)
    block.instructions += rest
    return active
