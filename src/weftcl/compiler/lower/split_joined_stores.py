"""Give each side of a branch its own store again, where an optimizer has made one of them.

A producer of SPIR-V moves the `out[i] = ...` that ends both sides behind the branch, with a phi of
the two indices. That hides the distance between lanes, so the store would be a scatter. So would
the last store of an insertion into a private array, once the search for its place is unrolled.
Needs: normal loops.
"""

from itertools import islice, takewhile

from weftcl.compiler.analysis.addresses import is_fixed_private
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import add_incoming, incoming, merge_edges
from weftcl.compiler.ir.values import Block, Function, Instruction, Value, is_undefined
from weftcl.compiler.lower.simplify import remove_dead_code

_MOST_SIDES, _MOST_COPIED, _MOST_DEPTH = 3, 8, 10
_MOST_PRIVATE_SIDES = 32
"""A store to a fixed place in private memory is only a blend."""
_STEADY = frozenset({"add", "sub", "mul", "shl", "or", "zext", "sext", "trunc", "gep", "freeze"})


def split_joined_stores(function: Function, graph: Graph, divergence: Divergence) -> bool:
    changed = False
    # Later blocks come first, since `divergence` does not know the phis that this makes.
    for block in reversed(graph.order):
        sides, loop = graph.predecessors[block], graph.loop_of.get(block)
        is_join = 1 < len(sides) <= _MOST_PRIVATE_SIDES and not (loop and loop.header is block)
        is_join = is_join and all(graph.loop_of.get(side) is loop for side in sides)
        if is_join and (code := _up_to_last_store(block, divergence)):
            _copy_into_sides(function, block, code)
            changed = True
    if changed:
        remove_dead_code(function)
    return changed


def _up_to_last_store(block: Block, divergence: Divergence) -> list[Instruction]:
    """The start of the block, as far as the last store whose address comes from a regular phi."""
    phis = block.phis()
    if any(is_undefined(operand) for phi in phis for operand in phi.operands):
        return []
    joined: set[Value] = {phi for phi in phis if divergence[phi] and _repays(phi, divergence)}
    code = list(
        takewhile(_is_plain, islice(block.instructions, len(phis), len(phis) + _MOST_COPIED))
    )
    end = 0
    for count, inst in enumerate(code if joined else (), 1):
        if inst.op == "store" and ops.address(inst) in joined:
            end = count
        elif inst.op in _STEADY and not joined.isdisjoint(inst.operands):
            joined.add(inst)
    return code[:end]


def _repays(phi: Instruction, divergence: Divergence) -> bool:
    is_few = len(phi.operands) <= _MOST_SIDES
    is_regular = is_few and all(_is_regular(each, divergence) for each in phi.operands)
    return is_regular or all(map(is_fixed_private, phi.operands))


def _is_plain(inst: Instruction) -> bool:
    return inst.op in ops.ELEMENTWISE or ops.is_plain_access(inst)


def _is_regular(value: Value, divergence: Divergence, depth: int = 0) -> bool:
    """Whether it is made of ids and uniform values. Two scatters would be worse than one."""
    if not divergence[value] or not isinstance(value, Instruction):
        return True
    is_steady = value.op in _STEADY and depth < _MOST_DEPTH
    return is_steady and all(_is_regular(each, divergence, depth + 1) for each in value.operands)


def _copy_into_sides(function: Function, block: Block, code: list[Instruction]) -> None:
    phis = block.phis()
    for side in list(phis[0].blocks):
        if len(side.successors) > 1:
            merge_edges(function, [side], block)
    results = {inst: Instruction("phi", inst.type) for inst in code if inst.op != "store"}
    for side in phis[0].blocks:
        twins: dict[Value, Value] = {phi: incoming(phi, side) for phi in phis}
        for inst in code:
            twin = twins[inst] = inst.copy([twins.get(each, each) for each in inst.operands])
            side.instructions.insert(-1, twin)
            if inst in results:
                add_incoming(results[inst], twin, side)
    block.instructions[len(phis) : len(phis) + len(code)] = results.values()
    function.replace(dict[Value, Value](results.items()))
