"""Which values are live where."""

from collections import defaultdict
from collections.abc import Callable

from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.values import Block, Instruction, Value


def live_on_entry(
    graph: Graph, wanted: Callable[[Block], bool]
) -> defaultdict[Block, list[Instruction]]:
    """For each wanted block, the instructions of other blocks that it or a later one uses."""
    home = {inst: block for block in graph.order for inst in block.instructions}
    users: dict[Value, list[Block]] = {inst: [] for inst in home}
    for block in graph.order:
        for inst in block.instructions:
            for index, operand in enumerate(inst.operands):
                if operand in users:
                    users[operand].append(inst.blocks[index] if inst.op == "phi" else block)
    live: defaultdict[Block, list[Instruction]] = defaultdict(list)
    for inst, definer in home.items():
        seen, pending = {definer}, users[inst]
        while pending:
            block = pending.pop()
            if block not in seen:
                seen.add(block)
                pending += graph.predecessors[block]
                if wanted(block):
                    live[block].append(inst)
    return live
