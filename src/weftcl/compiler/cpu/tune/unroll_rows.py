"""Unroll a loop in which each work-item walks along a row of its own.

The accesses of a few iterations are then neighbours, and move in one piece for each lane in place
of one gather for each iteration. The unrolled copy runs while all work-items have that many
iterations left, and the original loop finishes.
Needs: normal loops. Leaves: loops that are no longer normal.
"""

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.early import early_costs, recompute
from weftcl.compiler.analysis.induction import find_counters
from weftcl.compiler.cpu.vectorize.widen.transpose import PIECE_BYTES
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.edges import add_incoming, retarget, take_incoming
from weftcl.compiler.ir.types import I1, PointerType
from weftcl.compiler.ir.values import FALSE, Function, Instruction, Value

_MAX_INSTRUCTIONS = 400
_MAX_COPIES = 8


def unroll_rows(function: Function, graph: Graph, addresses: Addresses, axes: int) -> bool:
    chosen = [(loop, n) for loop in graph.loops if (n := row_copies(loop, addresses)) > 1]
    for loop, copies in chosen:
        varies = addresses.divergence[loop.header.terminator] & axes
        _unroll(function, graph, loop, copies, varies)
    return bool(chosen)


def row_copies(loop: Loop, addresses: Addresses) -> int:
    """How many iterations are to run as one."""
    code = loop.header.instructions
    if len(loop.blocks) > 1:
        return 1
    steps = [
        abs(step)
        for inst in code
        if ops.is_plain_access(inst) and (step := addresses.step(loop, inst))
        if _lanes_are_far_apart(inst, addresses)
    ]
    copies = min(_MAX_COPIES, PIECE_BYTES // min(steps, default=PIECE_BYTES))
    if copies < 2 or copies * len(code) > _MAX_INSTRUCTIONS:
        return 1
    inside, steps_of = set(code), _constant_steps(loop)
    foreseeable = early_costs(code, 16, lambda value: value not in inside or value in steps_of)
    return copies if code[-1].operands[0] in foreseeable else 1


def _lanes_are_far_apart(access: Instruction, addresses: Addresses) -> bool:
    root, _ = addresses.of(access)
    if isinstance(root, Instruction) and root.op == "alloca":
        return False
    stride = addresses.likely_stride(access)
    return stride is None or abs(stride) > PIECE_BYTES


def _constant_steps(loop: Loop) -> dict[Value, int]:
    return {phi: each.step for phi, each in find_counters(loop).items() if each.step}


def _unroll(function: Function, graph: Graph, loop: Loop, copies: int, varies: int) -> None:
    """`varies` has the axes along which work-items leave the loop at different times."""
    header, steps = loop.header, _constant_steps(loop)
    before, (after,) = graph.idom[header], graph.children[header]
    phis, branch = header.phis(), header.terminator
    body = header.instructions[len(phis) : -1]
    build = Builder(function)
    check = build.block
    retarget(before, header, check)
    starts: dict[Value, Instruction] = {
        phi: build.phi(phi.type, (take_incoming(phi, before), before)) for phi in phis
    }

    inside = set(header.instructions)
    invariant: dict[Value, Value] = {
        operand: operand for inst in inside for operand in inst.operands if operand not in inside
    }
    leaves: Value = FALSE
    for n in range(copies if varies else copies - 1):
        known = dict(invariant)
        for phi in filter(steps.__contains__, phis):
            advance = build.gep if isinstance(phi.type, PointerType) else build.add
            known[phi] = advance(starts[phi], n * steps[phi])
        test = build.freeze(recompute(build, branch.operands[0], known, keep_flags=False))
        leaves = build.binary(
            "or", leaves, test if branch.blocks[0] is after else build.invert(test)
        )
    if varies:
        leaves = build.append(Instruction("any", I1, [leaves], numbers=(varies,)))
    unrolled = function.new_block()
    build.branch(leaves, header, unrolled)

    build.block = unrolled
    carried: dict[Value, Value] = dict(starts)
    for _ in range(copies):
        twins: dict[Value, Value] = dict(carried)
        for inst in body:
            twins[inst] = build.append(inst.copy([twins.get(v, v) for v in inst.operands]))
        carried = {phi: twins.get(phi.operands[0], phi.operands[0]) for phi in phis}
    for phi in phis:
        add_incoming(starts[phi], carried[phi], unrolled)
        add_incoming(phi, starts[phi], check)
    if varies:
        build.jump(check)
        return
    build.append(branch.copy([twins[branch.operands[0]]]))
    retarget(unrolled, header, check)
    for phi in after.phis():
        add_incoming(phi, twins.get(phi.operands[0], phi.operands[0]), unrolled)
