"""Values that can be computed before a function starts: from its parameters alone."""

from collections.abc import Callable, Iterable

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.values import Instruction, Value


def early_costs(
    instructions: Iterable[Instruction], limit: int, is_given: Callable[[Value], bool] | None = None
) -> dict[Value, int]:
    """For each such instruction, how many it takes at most. Those above `limit` are left out.

    `instructions` has definitions before their uses. `is_given` names further values at hand,
    which add nothing to the cost of those that are not.
    """
    costs: dict[Value, int] = {}
    for inst in instructions:
        if not ops.is_speculatable(inst):
            continue
        cost = 1
        for operand in inst.operands:
            is_at_hand = is_given and is_given(operand) and not is_given(inst)
            if operand in costs and not is_at_hand:
                cost += costs[operand]
            elif isinstance(operand, Instruction) and not (is_given and is_given(operand)):
                break
        else:
            if cost <= limit:
                costs[inst] = cost
    return costs


def recompute(
    build: Builder, value: Value, known: dict[Value, Value], keep_flags: bool = True
) -> Value:
    """Build a value again, from parameters and `known` values. The depth is that of its cost."""
    if value not in known and isinstance(value, Instruction):
        twin = value.copy([recompute(build, each, known, keep_flags) for each in value.operands])
        if not keep_flags:
            ops.drop_poison_flags(twin)
        known[value] = build.emit(twin)
    return known.get(value, value)
