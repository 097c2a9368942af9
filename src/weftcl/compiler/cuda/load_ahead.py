"""Issue a loop's loads one trip early, so that they are under way while it computes.

This serves loops whose trips wait for memory one by one: long ones that stride over a grid, and
those with a branch inside. The last trip loads its elements again, so no new address is touched.
"""

from collections.abc import Collection

from weftcl.compiler.analysis.affine import ZERO, Affine, Sum
from weftcl.compiler.cuda.counted_loops import SHORT_LOOP, CountedLoop, as_counted, incoming
from weftcl.compiler.cuda.regions import BARRIER
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.edges import merge_edges
from weftcl.compiler.ir.types import I32
from weftcl.compiler.ir.values import Block, Function, Instruction, Value, number_of

_LINE_BYTES = 128
_MOST_BYTES = 32
"""What is loaded early takes registers throughout the loop."""


def load_ahead(function: Function, read_only: Collection[Value]) -> bool:
    """`read_only` has the parameters whose buffers nothing writes."""
    graph, affine, replacements = Graph(function), Affine(), dict[Value, Value]()
    for loop in graph.loops:
        counted = as_counted(graph, loop) if loop.is_innermost else None
        if not counted or not _loads_trip_by_trip(loop, counted):
            continue
        foreseen, loads = _foreseen(loop, counted), []
        in_every_trip = (block for block in loop.blocks if graph.dominates(block, counted.latch))
        for inst in (inst for block in in_every_trip for inst in block.instructions):
            if inst.op == "load" and ops.is_plain_access(inst) and ops.address(inst) in foreseen:
                base, offset = _base_and_offset(ops.address(inst), affine)
                if base in read_only and _reaches_new_line(offset, counted, foreseen):
                    loads.append(inst)
        if loads and sum(load.type.size for load in loads) <= _MOST_BYTES:
            replacements |= _rotate(function, loop, counted, list(foreseen), loads)
    function.replace(replacements)
    return bool(replacements)


def _loads_trip_by_trip(loop: Loop, counted: CountedLoop) -> bool:
    """Otherwise unrolling puts the loads of several trips side by side."""
    if any(inst.calls(BARRIER) for inst in loop.instructions()):
        return False  # Loading tiles early was measured, and gained nothing.
    is_long = len(loop.header.instructions) > SHORT_LOOP
    return len(loop.blocks) > 1 or (counted.is_strided and is_long)


def _reaches_new_line(offset: Sum, counted: CountedLoop, foreseen: dict[Value, bool]) -> bool:
    """A step that is not a constant is taken to be a row or a grid."""
    if factor := offset.terms.get(counted.counter):
        stride = number_of(counted.stride)
        return stride is None or abs(factor * stride) >= _LINE_BYTES
    return any(
        isinstance(t, Instruction) and t.op == "mul" and foreseen.get(t) for t in offset.terms
    )


def _foreseen(loop: Loop, counted: CountedLoop) -> dict[Value, bool]:
    """What the counter alone decides, in order, and for each whether the counter matters."""
    inside = set[Value](loop.instructions())
    found: dict[Value, bool] = {counted.counter: True}
    for inst in loop.instructions():
        if ops.is_speculatable(inst) and all(v in found or v not in inside for v in inst.operands):
            found[inst] = any(found.get(operand) for operand in inst.operands)
    return found


def _base_and_offset(address: Value, affine: Affine) -> tuple[Value, Sum]:
    offset = ZERO
    while isinstance(address, Instruction) and address.op == "gep":
        offset = offset.plus(affine.of(address.operands[1], I32.bits), address.numbers[0])
        address = address.operands[0]
    return address, offset


def _rotate(
    function: Function,
    loop: Loop,
    counted: CountedLoop,
    foreseen: list[Value],
    loads: list[Instruction],
) -> dict[Value, Value]:
    """Return the phi that takes the place of each load."""
    header, counter = loop.header, counted.counter
    needed = {ops.address(load) for load in loads}
    steps = []
    for value in reversed(foreseen):
        if value in needed and isinstance(value, Instruction) and value is not counter:
            needed.update(value.operands)
            steps.append(value)

    def issue(build: Builder, count: Value) -> list[Value]:
        values: dict[Value, Value] = {counter: count}
        for inst in (*reversed(steps), *loads):
            values[inst] = build.append(inst.copy([values.get(v, v) for v in inst.operands]))
        return [values[load] for load in loads]

    before = merge_edges(function, [counted.before], header)
    first, early = Builder(function, Block()), Builder(function, Block())
    starts = issue(first, incoming(counter, before))
    before.instructions[-1:-1] = first.block.instructions

    phis = [early.phi(start.type, (start, before)) for start in starts]
    following = early.add(counter, counted.stride)
    goes_on = early.icmp(counted.test.detail, following, counted.end)
    nexts = issue(early, early.select(goes_on, following, counter))
    for phi, value in zip(phis, nexts, strict=True):
        phi.operands.append(value)
        phi.blocks.append(counted.latch)
    place = len(header.phis())
    header.instructions[place:place] = early.block.instructions
    return dict(zip(loads, phis, strict=True))
