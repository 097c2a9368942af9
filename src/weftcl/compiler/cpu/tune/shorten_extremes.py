"""Let a running `fmin` or `fmax` test for NaN beside its comparison, and not behind it.

The library tests the result of `x > y ? x : y`, which is NaN just when `y` is. If it tested `y`,
LLVM would merge the two selects, and so lose x86's instruction or even make a branch.
A fence prevents that too, but keeps LLVM from vectorizing a loop, so only recurrences get one.
"""

from typing import TypeGuard

from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import DOUBLE, FLOAT
from weftcl.compiler.ir.values import Function, Instruction, Value


def shorten_extremes(function: Function) -> bool:
    """Return whether anything changed."""
    carried: set[Value] = set()
    tests: dict[Instruction, Instruction] = {}
    for inst in function.instructions():
        if inst.op == "phi" or (inst.op == "select" and not carried.isdisjoint(inst.operands[1:])):
            carried.add(inst)
        elif inst.op == "fcmp" and inst.detail in ("uno", "ord"):
            tested = inst.operands[0]
            if tested in carried and _is_extreme(tested):
                tests[inst] = tested
    for test, extreme in tests.items():
        test.operands[0] = extreme.operands[2]
    extremes = set(tests.values())

    def expand(build: Builder, inst: Instruction) -> Value | None:
        if inst not in extremes:
            return None
        twin = build.append(inst.copy(inst.operands))
        return build.pure_call("llvm.arithmetic.fence", inst.type, twin)

    if extremes:
        rewrite(function, expand)
    return bool(extremes)


def _is_extreme(value: Value) -> TypeGuard[Instruction]:
    if not isinstance(value, Instruction) or value.op != "select":
        return False
    test, *arms = value.operands
    return (
        isinstance(test, Instruction)
        and test.detail in ("olt", "ogt")
        and set(test.operands) == set(arms)
        and value.type.scalar in (FLOAT, DOUBLE)
    )
