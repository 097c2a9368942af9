"""Move long stretches of a very large function into functions of their own.

LLVM's time grows with the square of a function's blocks: it climbs the dominator tree for each
`freeze` and each loop, and splits live ranges across all of them. The price of the cut is that
LLVM no longer knows which pointers do not overlap.
Needs: a widened function.
"""

from collections import defaultdict
from collections.abc import Iterator

from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.types import VOID
from weftcl.compiler.ir.values import (
    Block,
    Constant,
    Function,
    Instruction,
    Module,
    Parameter,
    Value,
)
from weftcl.compiler.lower.simplify import remove_dead_edges

_LARGE_BLOCKS = 400
_STRETCH_BLOCKS = range(25, 150)


def outline_stretches(function: Function, module: Module) -> bool:
    if len(function.blocks) < _LARGE_BLOCKS:
        return False
    remove_dead_edges(function)
    graph = Graph(function)
    users = function.users()
    stretches = list(_find_stretches(graph))
    outlined = [
        _outline(function, stretch, f"{function.name}.{number}", users)
        for number, stretch in enumerate(stretches)
    ]
    moved = {block for stretch in stretches for block in stretch[1:]}
    function.blocks = [block for block in function.blocks if block not in moved]
    module.functions |= {part.name: part for part in outlined}
    return True


def _find_stretches(graph: Graph) -> Iterator[list[Block]]:
    """Runs of blocks that control enters only at the first, and leaves only from the last."""
    first = 1  # The entry block keeps the stack variables.
    while first < len(graph.order):
        last = furthest = first
        for end in range(first + 1, min(first + _STRETCH_BLOCKS.stop, len(graph.order))):
            targets = [graph.index[block] for block in graph.order[end - 1].successors]
            sources = [graph.index[block] for block in graph.predecessors[graph.order[end]]]
            if not targets or min(targets) <= first or min(sources) < first:
                break
            furthest = max(furthest, *targets, *(source + 1 for source in sources))
            if furthest <= end:
                last = end
        if last - first in _STRETCH_BLOCKS:
            yield graph.order[first : last + 1]
        first = last + 1


def _outline(
    caller: Function, stretch: list[Block], name: str, users: defaultdict[Value, list[Instruction]]
) -> Function:
    """The first block stays, with its phis, a call, and the last block's terminator."""
    head, last = stretch[0], stretch[-1]
    phis, terminator = head.phis(), last.instructions.pop()
    entry, head.instructions = Block(head.instructions[len(phis) :]), phis
    callee = Function(name, blocks=[entry, *stretch[1:]], attributes="noinline")
    inside = dict.fromkeys(callee.instructions())
    for inst in inside:
        inst.blocks = [entry if block is head else block for block in inst.blocks]
    for successor in terminator.blocks:
        for phi in successor.phis():
            phi.blocks = [head if block is last else block for block in phi.blocks]

    ending, calling = Builder(callee, last), Builder(caller, head)
    loads: dict[Instruction, Instruction] = {}
    for inst in inside:
        if any(user not in inside for user in users[inst]):
            slot = calling.alloca(inst.type.size, inst.type.align)
            ending.store(inst, slot)
            loads[inst] = Instruction("load", inst.type, [slot], align=inst.type.align)
    ending.ret()

    passed: dict[Value, Parameter] = {}
    for inst in callee.instructions():
        for index, operand in enumerate(inst.operands):
            if operand not in inside and not isinstance(operand, Constant):
                inst.operands[index] = passed.setdefault(operand, Parameter(operand.type))
    callee.parameters = list(passed.values())
    calling.call(name, VOID, *passed)
    head.instructions += [*loads.values(), terminator]
    for inst, load in loads.items():
        for user in users[inst]:
            if user not in inside:
                user.operands = [load if each is inst else each for each in user.operands]
    return callee
