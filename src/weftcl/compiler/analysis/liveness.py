"""Which values are live where."""

from collections import defaultdict
from collections.abc import Callable

from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.values import Block, Instruction


def live_on_entry(
    graph: Graph, wanted: Callable[[Block], bool]
) -> defaultdict[Block, list[Instruction]]:
    """For each wanted block, the instructions of other blocks that it or a later one uses.

    Sets are the bits of integers, since a large kernel keeps thousands of values through thousands
    of blocks.
    """
    users = _users_elsewhere(graph)
    live = dict.fromkeys(graph.order, 0)
    defined = dict(live)
    for number, (definer, blocks) in enumerate(users.values()):
        defined[definer] |= 1 << number
        for block in blocks:
            live[block] |= 1 << number
    is_changing = True
    while is_changing:
        is_changing = False
        for block in reversed(graph.order):
            bits = live[block]
            for successor in block.successors:
                bits |= live[successor] & ~defined[block]
            is_changing |= bits != live[block]
            live[block] = bits
    found: defaultdict[Block, list[Instruction]] = defaultdict(list)
    for block in filter(wanted, graph.order):
        digits = reversed(f"{live[block]:b}")
        found[block] = [inst for inst, digit in zip(users, digits, strict=False) if digit == "1"]
    return found


def _users_elsewhere(graph: Graph) -> dict[Instruction, tuple[Block, list[Block]]]:
    """For each instruction that has any: its own block, and the others that use it."""
    places: dict[Instruction, tuple[Block, list[Block]]] = {
        inst: (block, []) for block in graph.order for inst in block.instructions
    }
    for block in graph.order:
        for inst in block.instructions:
            for index, operand in enumerate(inst.operands):
                if isinstance(operand, Instruction) and operand in places:
                    definer, users = places[operand]
                    user = inst.blocks[index] if inst.op == "phi" else block
                    if user is not definer:
                        users.append(user)
    return {inst: place for inst, place in places.items() if place[1]}
