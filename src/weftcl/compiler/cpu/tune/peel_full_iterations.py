"""Run a loop without masks for as long as all of its work-items stay in it.

Work-items leave `for (i = id; i < n; i += stride)` at different times, yet only in the last
iteration. A copy of the loop that ends when the first of them leaves is uniform. Those that have
more to do go on in the original.
Needs: normal loops. Leaves: loops that are no longer normal.
"""

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.data_branches import decided_by_ids
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.edges import add_incoming, clone_blocks, retarget, take_incoming
from weftcl.compiler.ir.types import I1
from weftcl.compiler.ir.values import Function, Instruction, Value

_MAX_INSTRUCTIONS = 400


def peel_full_iterations(
    function: Function, graph: Graph, addresses: Addresses, axes: int, machine: Machine
) -> bool:
    """Return whether anything changed."""
    divergence = addresses.divergence
    on_ids = decided_by_ids(graph, divergence)
    chosen = []
    for loop in graph.loops:
        branch = loop.latches[0].terminator
        size = sum(len(block.instructions) for block in loop.blocks)
        varies_by_id = divergence[branch] & axes and branch.operands[0] in on_ids
        if (
            varies_by_id
            and loop.is_innermost
            and size <= _MAX_INSTRUCTIONS
            and _masks_cost(loop, addresses, machine)
        ):
            chosen.append(loop)
    for loop in chosen:
        _peel(function, graph, loop, axes)
    return bool(chosen)


def _masks_cost(loop: Loop, addresses: Addresses, machine: Machine) -> bool:
    """With mask registers they are free for arithmetic and for contiguous accesses."""
    return not machine.has_mask_registers or any(
        addresses.stride(inst) not in (0, ops.accessed_value(inst).type.size)
        if ops.is_plain_access(inst)
        else ops.has_effect(inst)
        for block in loop.blocks
        for inst in block.instructions[:-1]
    )


def _peel(function: Function, graph: Graph, loop: Loop, axes: int) -> None:
    header, latch = loop.header, loop.latches[0]
    before, (after,) = graph.idom[header], graph.children[latch]
    copies: dict[Value, Value] = {}
    twins = clone_blocks(loop.blocks, copies)
    function.blocks += twins.values()
    retarget(before, header, twins[header])

    build = Builder(function, twins[latch])
    (condition,) = build.block.instructions.pop().operands
    leaves = condition if latch.successors[0] is after else build.invert(condition)
    some_leave = build.append(Instruction("any", I1, [build.freeze(leaves)], numbers=(axes,)))
    parting = function.new_block()
    build.branch(some_leave, parting, twins[header])
    build.block = parting
    build.branch(leaves, after, header)

    for phi in header.phis():
        take_incoming(phi, before)
    for phi in header.phis() + after.phis():
        add_incoming(phi, copies.get(phi.operands[0], phi.operands[0]), parting)
