"""Add a version of the kernel for work-items that are far from the edges of their range.

There, tests of ids against sizes all come out one way. One test at the start stands for them, and
the code between them becomes a straight line whose loads can be issued together.

Needs: work-item queries as calls, and no barrier or other collective.
Leaves: a first block that ends in an `OPTIONAL` branch.
"""

import operator
from collections.abc import Callable

from weftcl.compiler.cuda.coarsen import OPTIONAL
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import clone_blocks
from weftcl.compiler.ir.types import PTR, IntType
from weftcl.compiler.ir.values import (
    FALSE,
    TRUE,
    Block,
    Constant,
    Function,
    Instruction,
    Parameter,
    Value,
)
from weftcl.compiler.lower.simplify import simplify

# The guess is what happens to one made-up work-item. A wrong guess costs time, and nothing else.
_QUERIES = {
    "global_id": 21,
    "position_id": 21,
    "global_offset": 0,
    "local_id": 5,
    "group_id": 1,
    "local_size": 16,
    "enqueued_local_size": 16,
}
_SIZE = 30011
_OPERATIONS: dict[str, Callable[..., int]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "eq", "ne")},
    **{sign + name: getattr(operator, name) for sign in "su" for name in ("lt", "le", "gt", "ge")},
    **{f"llvm.{sign}{pick.__name__}": pick for sign in "su" for pick in (min, max)},
    **dict.fromkeys(("sext", "zext", "trunc", "freeze"), int),
    "shl": lambda value, count: value << count % 64,
    "select": lambda condition, if_true, if_false: if_true if condition else if_false,
}
_LOGIC = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


def split_interior(function: Function) -> bool:
    graph = Graph(function)
    samples: dict[Value, int] = {}
    outcomes = _guess_outcomes(graph, samples)
    if not outcomes:
        return False
    edge_entry, copies = graph.order[0], dict[Value, Value]()
    twins = clone_blocks(graph.order, copies)
    build = Builder(function, Block())
    hoisted: dict[Value, Value] = {}
    for value in samples:  # Operands come before their users.
        if isinstance(value, Instruction):
            hoisted[value] = build.append(value.copy([hoisted.get(v, v) for v in value.operands]))
    holds: Value = TRUE
    for block, outcome in outcomes.items():
        test = build.freeze(hoisted[block.terminator.operands[0]])
        holds = build.binary("and", holds, test if outcome else build.invert(test))
        twins[block].terminator.operands[0] = TRUE if outcome else FALSE
    build.branch(holds, twins[edge_entry], edge_entry)
    build.block.terminator.detail = OPTIONAL
    function.blocks = [build.block, *graph.order, *twins.values()]
    simplify(function)
    return True


def _guess_outcomes(graph: Graph, samples: dict[Value, int]) -> dict[Block, bool]:
    """For the branches on ids that the made-up work-item may reach."""
    outcomes: dict[Block, bool] = {}
    reached, from_ids = {graph.order[0]}, set[Value]()
    for block in graph.order:
        if block not in reached:
            continue
        for inst in block.instructions:
            if (sample := _sample(inst, samples)) is not None:
                samples[inst] = sample
                if "_id." in inst.detail or from_ids.intersection(inst.operands):
                    from_ids.add(inst)
        branch = block.terminator
        if branch.op == "br" and branch.operands and branch.operands[0] in from_ids:
            outcomes[block] = bool(samples[branch.operands[0]])
            reached.add(branch.blocks[not outcomes[block]])
        else:
            reached.update(branch.blocks)
    return outcomes


def _is_in_parameter(inst: Instruction) -> bool:
    """Whether it finds or reads a field of an image or a struct that was passed by value."""
    if (
        inst.op == "load"
        and isinstance(inst.type, IntType)
        and isinstance(inst.operands[0], Instruction)
    ):
        return inst.operands[0].op == "gep" and _is_in_parameter(inst.operands[0])
    if inst.op != "gep" or not isinstance(inst.operands[1], Constant):
        return False
    return isinstance(inst.operands[0], Parameter) and inst.type is PTR


def _sample(inst: Instruction, samples: dict[Value, int]) -> int | None:
    """Only operations that keep neighbours alike are followed: `id & 1` has no interior."""
    if _is_in_parameter(inst):
        return _SIZE
    if not isinstance(inst.type, IntType) or not ops.is_speculatable(inst):
        return None
    if inst.detail.startswith("weft."):
        return _QUERIES.get(inst.detail.split(".")[1], _SIZE)
    inputs = []
    for operand in inst.operands:
        number = operand.number if isinstance(operand, Constant) else samples.get(operand)
        if isinstance(operand, Parameter) and isinstance(operand.type, IntType):
            number = _SIZE
        if number is None:
            return None
        inputs.append(number % 2**64 if inst.op == "icmp" and inst.detail[0] == "u" else number)
    name = "add" if inst.flags == "disjoint" else inst.detail or inst.op
    operation = (
        _LOGIC.get(name) if inst.type.bits == 1 and name in _LOGIC else _OPERATIONS.get(name)
    )
    return (int(operation(*inputs)) + 2**63) % 2**64 - 2**63 if operation else None
