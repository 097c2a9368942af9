"""Variables: a way to leave SSA form for the length of a pass, and to come back.

A pass that reshapes control flow assigns and reads variables with `set` and `get`, and may leave
values whose definitions no longer dominate their uses. `rebuild_ssa` makes phis for both.
"""

from collections import defaultdict

from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.values import Block, Function, Instruction, Value, undefined


class Variable(Value):
    """It is undefined until it is set."""

    __slots__ = ()

    def get(self) -> Instruction:
        return Instruction("get", self.type, [self])

    def set(self, value: Value) -> Instruction:
        return Instruction("set", operands=[self, value])


def rebuild_ssa(function: Function) -> None:
    graph = Graph(function)
    function.blocks = list(graph.order)
    _demote_undominated(graph)
    phis = _place_phis(graph)
    replacements: dict[Value, Value] = {}
    current: dict[Value, Value] = {}
    # For each block on the path down the dominator tree, the values that it overwrote.
    path: list[tuple[Block, list[tuple[Value, Value]]]] = []
    for block in graph.order:
        while path and path[-1][0] is not graph.idom[block]:
            current.update(reversed(path.pop()[1]))
        overwritten: list[tuple[Value, Value]] = []
        path.append((block, overwritten))
        kept = list(phis[block].values())
        assignments = [variable.set(phi) for variable, phi in phis[block].items()]
        for inst in assignments + block.instructions:
            if inst.op not in ("get", "set"):
                kept.append(inst)
                continue
            variable = inst.operands[0]
            value = current.get(variable) or undefined(variable.type)
            if inst.op == "get":
                replacements[inst] = value
            else:
                overwritten.append((variable, value))
                current[variable] = replacements.get(inst.operands[1], inst.operands[1])
        block.instructions = kept
        for successor in block.successors:
            for variable, phi in phis[successor].items():
                phi.operands.append(current.get(variable) or undefined(phi.type))
                phi.blocks.append(block)
    function.replace(replacements)


def _demote_undominated(graph: Graph) -> None:
    home: dict[Value, Block] = {inst: block for block in graph.order for inst in block.instructions}
    variables: dict[Value, Variable] = {}
    reads_before: defaultdict[Instruction, list[Instruction]] = defaultdict(list)
    for block in graph.order:
        for inst in block.instructions:
            for index, operand in enumerate(inst.operands):
                definer = home.get(operand)
                user = inst.blocks[index] if inst.op == "phi" else block
                if definer is None or definer is user or graph.dominates(definer, user):
                    continue
                read = variables.setdefault(operand, Variable(operand.type)).get()
                reads_before[user.terminator if inst.op == "phi" else inst].append(read)
                inst.operands[index] = read
    if not variables:
        return
    for block in graph.order:
        rebuilt: list[Instruction] = []
        for inst in block.instructions:
            rebuilt += reads_before.get(inst, ())
            rebuilt.append(inst)
            if inst in variables:
                rebuilt.append(variables[inst].set(inst))
        block.instructions = rebuilt


def _place_phis(graph: Graph) -> defaultdict[Block, dict[Variable, Instruction]]:
    """At the iterated dominance frontier of each variable's assignments, where it is live."""
    writers: defaultdict[Value, set[Block]] = defaultdict(set)
    readers: defaultdict[Value, list[Block]] = defaultdict(list)
    for block in graph.order:
        for inst in block.instructions:
            if inst.op == "set":
                writers[inst.operands[0]].add(block)
            elif inst.op == "get" and block not in writers[inst.operands[0]]:
                readers[inst.operands[0]].append(block)
    frontiers = graph.frontiers()
    phis: defaultdict[Block, dict[Variable, Instruction]] = defaultdict(dict)
    for variable, pending in readers.items():
        assert isinstance(variable, Variable)
        live = set(pending)
        while pending:
            for source in graph.predecessors[pending.pop()]:
                if source not in live and source not in writers[variable]:
                    live.add(source)
                    pending.append(source)
        pending = list(writers[variable])
        while pending:
            for join in frontiers[pending.pop()]:
                if join in live and variable not in phis[join]:
                    phis[join][variable] = Instruction("phi", variable.type)
                    pending.append(join)
    return phis
