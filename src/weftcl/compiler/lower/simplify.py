"""Tidy up after another pass: fold, follow constant branches, drop what is dead.

Leaves: blocks in an order that has definitions before their uses. Loops are no longer normal.
"""

from collections import Counter

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import reverse_postorder
from weftcl.compiler.ir.edges import take_incoming
from weftcl.compiler.ir.fold import fold
from weftcl.compiler.ir.values import (
    FALSE,
    Block,
    Constant,
    Function,
    Instruction,
    Value,
    resolve,
)


def simplify(function: Function) -> None:
    while _fold_once(function):
        pass
    _merge_blocks(function)
    remove_dead_code(function)


def remove_dead_code(function: Function) -> None:
    """Backwards, most uses come before their definitions, so few values need a second look."""
    live: set[Value] = set()
    dead: set[Value] = set()
    for block in reversed(function.blocks):
        for inst in reversed(block.instructions):
            if inst in live or ops.has_effect(inst):
                live.update(inst.operands)
            else:
                dead.add(inst)
    revived = list(dead & live)
    while revived:
        if (value := revived.pop()) in dead and isinstance(value, Instruction):
            dead.remove(value)
            revived += value.operands
    for block in function.blocks if dead else ():
        block.instructions = [inst for inst in block.instructions if inst not in dead]


def _fold_once(function: Function) -> bool:
    """Return whether another round may find more."""
    remove_dead_edges(function)
    replacements: dict[Value, Value] = {}
    again = False
    for block in function.blocks:
        for inst in block.instructions:
            if replacements and not replacements.keys().isdisjoint(inst.operands):
                inst.operands = [resolve(operand, replacements) for operand in inst.operands]
            if (folded := fold(inst)) is not None:
                replacements[inst] = folded
        branch = block.terminator
        if branch.op == "br" and branch.operands and isinstance(branch.operands[0], Constant):
            branch.blocks = [branch.blocks[branch.operands.pop() is FALSE]]
            again = True
    function.replace(replacements)
    return again or any(fold(phi) for block in function.blocks for phi in block.phis())


def remove_dead_edges(function: Function) -> None:
    function.blocks = reverse_postorder(function.blocks[0])
    reachable = set(function.blocks)
    for block in function.blocks:
        for phi in block.phis():
            for source in list(phi.blocks):
                if source not in reachable or block not in source.successors:
                    take_incoming(phi, source)


def _merge_blocks(function: Function) -> None:
    """Append to a block the one that it alone jumps to."""
    entries = Counter(successor for block in function.blocks for successor in block.successors)
    merged_into: dict[Block, Block] = {}
    for block in function.blocks:
        if block in merged_into:
            continue
        while len(block.successors) == 1 and entries[following := block.successors[0]] == 1:
            block.instructions[-1:] = following.instructions
            merged_into[following] = block
    function.blocks = [block for block in function.blocks if block not in merged_into]
    for block in function.blocks:
        for phi in block.phis():
            phi.blocks = [merged_into.get(source, source) for source in phi.blocks]
