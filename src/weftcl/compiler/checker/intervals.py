"""Which accesses can happen between the same two barriers, and so could race.

Most reads of local memory share no interval with a write, and then need leave no trace.
"""

from collections.abc import Iterator

from weftcl.compiler.checker.barriers import LOCAL_FENCE, fences_of, is_barrier
from weftcl.compiler.ir.values import Block, Function, Instruction, number_of


def local_intervals(function: Function) -> Iterator[list[Instruction]]:
    """For the entry and each barrier that orders local memory, all that runs before the next."""
    yield _reach(function.blocks[0], 0)
    for block in function.blocks:
        for index, inst in enumerate(block.instructions):
            if orders_local_memory(inst):
                yield _reach(block, index + 1)


def orders_local_memory(inst: Instruction) -> bool:
    return is_barrier(inst) and bool((number_of(fences_of(inst)) or 0) & LOCAL_FENCE)


def _reach(start: Block, index: int) -> list[Instruction]:
    found, seen = [], set()
    pending = [start.instructions[index:]]
    while pending:
        for inst in pending.pop():
            if orders_local_memory(inst):
                break
            found.append(inst)
            if inst.op == "br":
                pending += [block.instructions for block in inst.blocks if block not in seen]
                seen.update(inst.blocks)
    return found
