"""Divide small integers as doubles: no vector unit has an integer division.

Half a unit is added to the dividend's magnitude. That keeps the quotient further from any whole
number than the rounding errors of a reciprocal and a product can move it, so truncating is exact;
and the reciprocal of a uniform divisor is computed only once.
"""

from weftcl.compiler.analysis.affine import QUOTIENT
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import DOUBLE, I32
from weftcl.compiler.ir.values import Constant, Function, Instruction, Value, literal
from weftcl.compiler.lanes import LANE


def expand_division(function: Function, divergence: Divergence) -> bool:
    """Return whether anything changed."""

    def is_slow(inst: Instruction) -> bool:
        if inst.op not in ops.DIVISIONS or isinstance(inst.operands[1], Constant):
            return False
        return inst.type.bits <= 32 and bool(divergence[inst] & LANE)

    if not any(map(is_slow, function.instructions())):
        return False
    rewrite(function, lambda build, inst: _divide(build, inst) if is_slow(inst) else None)
    return True


def _divide(build: Builder, inst: Instruction) -> Value:
    signed = inst.op[0] == "s"
    to_double, to_integer = ("sitofp", "fptosi") if signed else ("uitofp", "fptoui")
    dividend, divisor = (
        build.cast(to_double, build.resize(operand, I32, signed), DOUBLE)
        for operand in inst.operands
    )
    half: Value = literal(DOUBLE, "0.5")
    if signed:
        half = build.pure_call("llvm.copysign", DOUBLE, half, dividend)
    reciprocal = build.binary("fdiv", literal(DOUBLE, "1.0"), divisor)
    product = build.binary("fmul", build.binary("fadd", dividend, half), reciprocal)
    whole = build.append(
        Instruction("freeze", I32, [build.cast(to_integer, product, I32)], QUOTIENT)
    )
    quotient = build.resize(whole, inst.type)
    if inst.op.endswith("div"):
        return quotient
    return build.binary("sub", inst.operands[0], build.mul(quotient, inst.operands[1]))
