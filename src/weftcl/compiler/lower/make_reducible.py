"""Lead all edges into a cycle with several entries through one block, its new header."""

from collections import defaultdict

from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import Hub
from weftcl.compiler.ir.values import Block, Function


def make_reducible(function: Function) -> Graph:
    while True:
        graph = Graph(function)
        entries = _tangled_entries(graph)
        if not entries:
            return graph
        edges = [
            (source, entry)
            for entry in entries
            for source in graph.predecessors[entry]
            if not graph.dominates(entry, source)
        ]
        hub = Hub(function, edges)
        hub.dispatch(hub.build, entries)


def _tangled_entries(graph: Graph) -> list[Block]:
    """The entries of one such cycle. They are siblings in the dominator tree."""
    for block in graph.order:
        for target in block.successors:
            if graph.index[target] < graph.index[block] and not graph.dominates(target, block):
                siblings = graph.children[graph.idom[target]]
                forward: defaultdict[Block, list[Block]] = defaultdict(list)
                backward: defaultdict[Block, list[Block]] = defaultdict(list)
                for sibling in siblings:
                    for below in graph.dominated(sibling):
                        for other in set(below.successors).intersection(siblings):
                            forward[sibling].append(other)
                            backward[other].append(sibling)
                cycle = _reach(target, forward) & _reach(target, backward)
                if len(cycle) > 1:
                    return [sibling for sibling in siblings if sibling in cycle]
    return []


def _reach(start: Block, edges: defaultdict[Block, list[Block]]) -> set[Block]:
    seen, pending = {start}, [start]
    while pending:
        fresh = set(edges[pending.pop()]) - seen
        seen |= fresh
        pending += fresh
    return seen
