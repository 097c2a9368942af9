"""Issue a loop's loads one trip early, so that they are under way while it computes.

This serves loops whose trips wait for memory one by one: long ones that stride over a grid, and
those with a branch inside. The last trip loads its elements again, so no new address is touched.
"""

from collections.abc import Collection

from weftcl.compiler.analysis.addresses import address_steps
from weftcl.compiler.analysis.cached import Analyses
from weftcl.compiler.analysis.counted_loops import CountedLoop, as_counted
from weftcl.compiler.analysis.early import early_costs, recompute
from weftcl.compiler.cuda.regions import BARRIER
from weftcl.compiler.cuda.unroll import SHORT_LOOP
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.edges import add_incoming, incoming, merge_edges
from weftcl.compiler.ir.values import Block, Function, Instruction, Value

_LINE_BYTES = 128
_MOST_STEPS = 100
_MOST_BYTES = 32
"""What is loaded early takes registers throughout the loop."""


def load_ahead(function: Function, read_only: Collection[Value]) -> bool:
    """`read_only` has the parameters whose buffers nothing writes."""
    facts, replacements = Analyses(function, {}), dict[Value, Value]()
    graph, addresses = facts.graph, facts.addresses()
    for loop in graph.loops:
        counted = as_counted(graph, loop) if loop.is_innermost else None
        if not counted or not _loads_trip_by_trip(loop, counted):
            continue
        loads = _foreseeable_loads(graph, loop, counted)
        loads = [load for load in loads if address_steps(ops.address(load))[0] in read_only]
        loads = [load for load in loads if abs(addresses.step(loop, load)) >= _LINE_BYTES]
        if loads and sum(load.type.size for load in loads) <= _MOST_BYTES:
            replacements |= _rotate(function, loop, counted, loads)
    function.replace(replacements)
    return bool(replacements)


def _loads_trip_by_trip(loop: Loop, counted: CountedLoop) -> bool:
    """Otherwise unrolling puts the loads of several trips side by side."""
    if any(inst.calls(BARRIER) for inst in loop.instructions()):
        return False  # Loading tiles early was measured, and gained nothing.
    is_long = len(loop.header.instructions) > SHORT_LOOP
    return len(loop.blocks) > 1 or (counted.is_strided and is_long)


def _foreseeable_loads(graph: Graph, loop: Loop, counted: CountedLoop) -> list[Instruction]:
    """Those that every trip makes, from an address that the counter alone decides."""
    varying = set[Value](loop.instructions()) - {counted.counter}
    foreseen = early_costs(loop.instructions(), _MOST_STEPS, lambda value: value not in varying)
    in_every_trip = (block for block in loop.blocks if graph.dominates(block, counted.latch))
    accesses = (i for block in in_every_trip for i in block.instructions if ops.is_plain_access(i))
    return [inst for inst in accesses if inst.op == "load" and ops.address(inst) in foreseen]


def _rotate(
    function: Function, loop: Loop, counted: CountedLoop, loads: list[Instruction]
) -> dict[Value, Value]:
    """Return the phi that takes the place of each load."""
    header, counter = loop.header, counted.counter
    inside = set(loop.instructions())
    invariants = {v: v for inst in inside for v in inst.operands if v not in inside}

    def issue(build: Builder, count: Value) -> list[Value]:
        known = invariants | {counter: count}
        return [recompute(build, load, known) for load in loads]

    before = merge_edges(function, [counted.before], header)
    first, early = Builder(function, Block()), Builder(function, Block())
    starts = issue(first, incoming(counter, before))
    before.instructions[-1:-1] = first.block.instructions

    phis = [early.phi(start.type, (start, before)) for start in starts]
    following = early.add(counter, counted.stride)
    goes_on = early.icmp(counted.test.detail, following, counted.end)
    nexts = issue(early, early.select(goes_on, following, counter))
    for phi, value in zip(phis, nexts, strict=True):
        add_incoming(phi, value, counted.latch)
    place = len(header.phis())
    header.instructions[place:place] = early.block.instructions
    return dict(zip(loads, phis, strict=True))
