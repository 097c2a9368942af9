"""Turn a test of the masks that vector comparisons give into logic on the comparisons themselves.

`any(p >= size)` then reads as `p.x >= size.x || p.y >= size.y`, which the analyses of guards know.
Needs: scalarized code, with definitions before uses.
"""

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import I1
from weftcl.compiler.ir.values import Function, Instruction, Value, number_of
from weftcl.compiler.lower.simplify import remove_dead_code

_MAX_COMPARISONS = 32
_HOLDS_IF_SET = {
    **dict.fromkeys((("slt", 0), ("ne", 0), ("eq", -1)), True),
    **dict.fromkeys((("sgt", -1), ("eq", 0), ("ne", -1)), False),
}
"""By a test's predicate and constant. A mask is 0 or -1."""
_DUALS = {"and": "or", "or": "and"}


def unwrap_masks(function: Function) -> bool:
    """Return whether anything changed."""
    comparisons: dict[Value, int] = {}
    """For each mask, how many it is made of."""
    outcomes: dict[Instruction, bool] = {}
    for inst in function.instructions():
        if inst.op == "sext" and inst.operands[0].type is I1:
            comparisons[inst] = 1
        elif inst.op in _DUALS and all(each in comparisons for each in inst.operands):
            if (count := sum(map(comparisons.__getitem__, inst.operands))) <= _MAX_COMPARISONS:
                comparisons[inst] = count
        elif inst.op == "icmp" and inst.operands[0] in comparisons:
            number = number_of(inst.operands[1])
            if number is not None and (inst.detail, number) in _HOLDS_IF_SET:
                outcomes[inst] = _HOLDS_IF_SET[inst.detail, number]

    def expand(build: Builder, inst: Instruction) -> Value | None:
        return _test(build, inst.operands[0], outcomes[inst]) if inst in outcomes else None

    if outcomes:
        rewrite(function, expand)
        remove_dead_code(function)
    return bool(outcomes)


def _test(build: Builder, mask: Value, is_set: bool) -> Value:
    assert isinstance(mask, Instruction)
    if mask.op == "sext":
        return mask.operands[0] if is_set else _negation(build, mask.operands[0])
    left, right = (_test(build, each, is_set) for each in mask.operands)
    return build.binary(mask.op if is_set else _DUALS[mask.op], left, right)


def _negation(build: Builder, condition: Value, depth: int = 2) -> Value:
    """It goes down to the comparisons, so that each can be assumed by itself."""
    if isinstance(condition, Instruction) and condition.op == "icmp":
        return build.icmp(ops.NEGATED[condition.detail], *condition.operands)
    if isinstance(condition, Instruction) and condition.op in _DUALS and depth:
        left, right = (_negation(build, each, depth - 1) for each in condition.operands)
        return build.binary(_DUALS[condition.op], left, right)
    return build.invert(condition)
