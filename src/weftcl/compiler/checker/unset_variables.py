"""Find uses of a scalar or vector variable that has not been given a value.

Such variables live in registers. So each starts as the result of a call, and a number that follows
it through phis and selects says whether a value is still that one, and of which variable.
"""

import re

from weftcl.compiler.checker.allocations import Allocations
from weftcl.compiler.checker.marks import DECLARED, UNSET
from weftcl.compiler.checker.reporter import Reporter
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import I32, I64
from weftcl.compiler.ir.values import Function, Instruction, Value, constant, number_of, zero

# These take their value from another work-item or operand, so this one may be anything.
_CHOOSES = re.compile(r"_Z\d+\w*(?:broadcast|shuffle|select)")
_SET = constant(I32, 0)


def settle_variables_in_memory(function: Function) -> None:
    """A variable whose address is taken has stayed in memory, and is treated as arrays are."""
    for store in function.instructions():
        value = store.operands[0] if store.op == "store" else None
        if isinstance(value, Instruction) and _is_unset(value) and value.place == store.place:
            store.op, store.detail, store.operands = "call", DECLARED, store.operands[1:]


def check_unset_variables(
    function: Function, names: list[str], allocations: Allocations, reporter: Reporter
) -> None:
    """Needs blocks with definitions before uses. An unset value is 0 afterwards."""
    marks = [inst for inst in function.instructions() if _is_unset(inst)]
    users = function.users()
    unset: dict[Value, Value] = {}
    """For each value that may be unset: the allocation that names its variable, or else 0."""
    for mark in marks:
        if users[mark]:
            name = names[(number_of(mark.operands[0]) or 0) - 1]
            unset[mark] = constant(I32, allocations.add_name(name, mark.type.size))
    merges, pending = [], list(unset)
    while pending:
        for user in users[value := pending.pop()]:
            if user not in unset and value in _merged(user):
                unset[user] = Instruction(user.op, I32)
                merges.append(user)
                pending.append(user)

    def expand(build: Builder, inst: Instruction) -> Value | None:
        for value in dict.fromkeys(_used(inst)):
            if value in unset:
                with reporter.when_rare(build, build.icmp("ne", unset[value], 0)):
                    site = reporter.site("unset", inst.place, size=value.type.size)
                    reporter.report(build, site, where=(constant(I64, 0), unset[value]))
        return None

    for block in function.blocks:
        pairs = (each for inst in block.instructions for each in (inst, unset.get(inst)))
        block.instructions = [each for each in pairs if isinstance(each, Instruction)]
    for merge in merges:
        twin, kept = unset[merge], len(merge.operands) - len(_merged(merge))
        assert isinstance(twin, Instruction)
        twin.operands = [*merge.operands[:kept], *(unset.get(v, _SET) for v in _merged(merge))]
        twin.blocks = list(merge.blocks)
    if unset:
        rewrite(function, expand)
    function.replace({mark: zero(mark.type) for mark in marks})


def _is_unset(inst: Instruction) -> bool:
    return inst.op == "call" and inst.detail.startswith(UNSET)


def _merged(inst: Instruction) -> list[Value]:
    """The operands of which the instruction passes one on."""
    if inst.op == "select" and inst.operands[0].type is inst.operands[0].type.scalar:
        return inst.operands[1:]
    return inst.operands if inst.op == "phi" else []


def _used(inst: Instruction) -> list[Value]:
    """A vector that is being filled counts as set."""
    if inst.op in ("phi", "shufflevector") or _CHOOSES.match(inst.detail):
        return []
    if inst.op == "select":
        return inst.operands[:1]
    return inst.operands[1:] if inst.op == "insertelement" else inst.operands
