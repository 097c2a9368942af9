"""Unroll a loop in which each work-item walks along a row of its own.

The accesses of a few iterations are then neighbours, and move in one piece for each lane in place
of one gather for each iteration. The unrolled copy runs while all work-items have that many
iterations left, and the original loop finishes.
Needs: normal loops. Leaves: loops that are no longer normal.
"""

from collections.abc import Container

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.early import recompute
from weftcl.compiler.analysis.induction import find_counters
from weftcl.compiler.analysis.row_walks import RowWalk, find_row_walk
from weftcl.compiler.cpu.vectorize.widen.transpose import PIECE_BYTES
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.edges import add_incoming, retarget, take_incoming
from weftcl.compiler.ir.types import I1, PointerType
from weftcl.compiler.ir.values import FALSE, Function, Instruction, Value

_Values = dict[Value, Value]


def unroll_rows(function: Function, graph: Graph, addresses: Addresses, axes: int) -> bool:
    walks = {loop: find_row_walk(loop, addresses, PIECE_BYTES) for loop in graph.loops}
    for loop, walk in walks.items():
        if walk:
            varies = addresses.divergence[loop.latches[0].terminator] & axes
            _unroll(function, graph, loop, walk, varies)
    return any(walks.values())


def _unroll(function: Function, graph: Graph, loop: Loop, walk: RowWalk, varies: int) -> None:
    """`varies` has the axes along which work-items leave the loop at different times."""
    header, latch = loop.header, loop.latches[0]
    before, (after,) = graph.idom[header], graph.children[latch]
    branch = latch.terminator
    build = Builder(function)
    check = build.block
    retarget(before, header, check)
    starts: dict[Instruction, Instruction] = {
        phi: build.phi(phi.type, (take_incoming(phi, before), before)) for phi in header.phis()
    }
    leaves = _leaves_within(build, loop, starts, walk.copies if varies else walk.copies - 1)
    if varies:
        leaves = build.append(Instruction("any", I1, [leaves], numbers=(varies,)))
    unrolled = function.new_block()
    build.branch(leaves, header, unrolled)

    build.block = unrolled
    last = _copy_iterations(build, loop, walk, dict(starts.items()))
    for phi, start in starts.items():
        add_incoming(start, last.get(phi.operands[0], phi.operands[0]), build.block)
        add_incoming(phi, start, check)
    if varies:
        build.jump(check)
        return
    build.append(branch.copy([last[branch.operands[0]]]))
    retarget(build.block, header, check)
    for phi in after.phis():
        add_incoming(phi, last.get(phi.operands[0], phi.operands[0]), build.block)


def _leaves_within(
    build: Builder, loop: Loop, starts: dict[Instruction, Instruction], iterations: int
) -> Value:
    inside, branch = set(loop.instructions()), loop.latches[0].terminator
    invariant: _Values = {v: v for inst in inside for v in inst.operands if v not in inside}
    steps = {phi: each.step for phi, each in find_counters(loop).items() if each.step}
    leaves: Value = FALSE
    for n in range(iterations):
        known = dict(invariant)
        for phi, step in steps.items():
            advance = build.gep if isinstance(phi.type, PointerType) else build.add
            known[phi] = advance(starts[phi], n * step)
        test = build.freeze(recompute(build, branch.operands[0], known, keep_flags=False))
        stays = branch.blocks[0] is loop.header
        leaves = build.binary("or", leaves, build.invert(test) if stays else test)
    return leaves


def _copy_iterations(build: Builder, loop: Loop, walk: RowWalk, carried: _Values) -> _Values:
    """`carried` has the values of the loop's phis. Return all values of the last iteration.

    Accesses become one only within a block. So if the loop has several, the walk's loads go ahead
    of all the copies, and its stores behind them.
    """
    moved = walk.accesses if len(loop.blocks) > 1 else []
    early = _with_operands(loop, [access for access in moved if access.op == "load"])
    first_block, phis, latch = build.block, loop.header.phis(), loop.latches[0]
    ahead: list[Instruction] = []
    behind: list[Instruction] = []
    for _ in range(walk.copies):
        twins = dict(carried)
        blocks = {block: build.function.new_block() for block in loop.blocks[1:]}
        blocks[loop.header] = build.block
        for block in loop.blocks:
            build.block = blocks[block]
            for inst in block.instructions:
                if inst in twins or inst is latch.terminator:
                    continue
                twin = twins[inst] = inst.copy([twins.get(v, v) for v in inst.operands])
                twin.blocks = [blocks[each] for each in inst.blocks]
                place = ahead if inst in early else behind if inst in moved else None
                (build.block.instructions if place is None else place).append(twin)
        carried = {phi: twins.get(phi.operands[0], phi.operands[0]) for phi in phis}
    first_block.instructions[:0] = ahead
    build.block.instructions += behind
    return twins


def _with_operands(loop: Loop, loads: list[Instruction]) -> Container[Value]:
    """All that the loads need of the loop, in this iteration and in earlier ones."""
    inside, needed = set(loop.instructions()), set(loads)
    for inst in (pending := list(loads)):
        for operand in inst.operands:
            if isinstance(operand, Instruction) and operand in inside and operand not in needed:
                needed.add(operand)
                pending.append(operand)
    return needed
