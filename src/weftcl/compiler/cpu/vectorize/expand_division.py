"""Divide integers as doubles: no vector unit has an integer division.

The reciprocal of a uniform divisor is computed only once.
"""

import functools

from weftcl.compiler.analysis.affine import QUOTIENT
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import LANE
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import DOUBLE, I32, I64
from weftcl.compiler.ir.values import (
    FALSE,
    Constant,
    Function,
    Instruction,
    Value,
    literal,
    number_of,
)

_JUST_UNDER_ONE = "0x3FEFFFFFFFFFFFF8"
"""1 - 2^-50, which outweighs the four roundings of an estimate."""
_LARGE_DIVISOR = 2**16
"""From here on, a quotient has at most 48 bits, and one estimate is enough."""


def expand_division(function: Function, divergence: Divergence, machine: Machine) -> bool:
    """Return whether anything changed."""

    def is_slow(inst: Instruction) -> bool:
        if inst.op not in ops.DIVISIONS or not divergence[inst] & LANE:
            return False
        divisor = inst.operands[1]
        if inst.type is I64:  # Only AVX-512 both multiplies and converts vectors of these.
            is_shift = isinstance(divisor, Constant) and (divisor.number or 0).bit_count() < 2
            return machine.has_mask_registers and not is_shift
        return inst.type.bits <= 32 and not isinstance(divisor, Constant)

    if not any(map(is_slow, function.instructions())):
        return False
    rewrite(function, lambda build, inst: _divide(build, inst) if is_slow(inst) else None)
    return True


def _divide(build: Builder, inst: Instruction) -> Value:
    dividend, divisor = inst.operands
    divide = _long_quotient if inst.type is I64 else _short_quotient
    whole = divide(build, dividend, divisor, inst.op[0] == "s")
    whole = build.append(Instruction("freeze", whole.type, [whole], QUOTIENT))
    quotient = build.resize(whole, inst.type)
    if inst.op.endswith("div"):
        return quotient
    return build.binary("sub", dividend, build.mul(quotient, divisor))


def _short_quotient(build: Builder, dividend: Value, divisor: Value, signed: bool) -> Value:
    """Half a unit is added to the dividend's magnitude. That keeps the quotient further from any
    whole number than the rounding of a reciprocal and a product can move it."""
    to_double, to_integer = ("sitofp", "fptosi") if signed else ("uitofp", "fptoui")
    dividend, divisor = (
        build.cast(to_double, build.resize(operand, I32, signed), DOUBLE)
        for operand in (dividend, divisor)
    )
    half: Value = literal(DOUBLE, "0.5")
    if signed:
        half = build.pure_call("llvm.copysign", DOUBLE, half, dividend)
    reciprocal = build.binary("fdiv", literal(DOUBLE, "1.0"), divisor)
    product = build.binary("fmul", build.binary("fadd", dividend, half), reciprocal)
    return build.cast(to_integer, product, I32)


def _long_quotient(
    build: Builder, dividend: Value, divisor: Value, signed: bool, is_large: bool = False
) -> Value:
    """An estimate is never too large, and right to 49 bits. A second one, of what the first has
    left over, leaves less than twice the divisor."""
    is_large = is_large or abs(number_of(divisor) or 0) >= _LARGE_DIVISOR
    if signed:
        above, below = (build.pure_call("llvm.abs", I64, x, FALSE) for x in (dividend, divisor))
        size = _long_quotient(build, above, below, False, is_large)
        sign = build.binary("ashr", build.binary("xor", dividend, divisor), 63)
        return build.binary("sub", build.binary("xor", size, sign), sign)
    one = literal(DOUBLE, _JUST_UNDER_ONE)
    reciprocal = build.binary("fdiv", one, build.cast("uitofp", divisor, DOUBLE))
    estimates, rest = [], dividend
    for _ in range(1 if is_large else 2):
        product = build.binary("fmul", build.cast("uitofp", rest, DOUBLE), reciprocal)
        estimates.append(build.cast("fptoui", product, I64))
        rest = build.binary("sub", rest, build.mul(estimates[-1], divisor))
    last = build.resize(build.icmp("uge", rest, divisor), I64)
    return functools.reduce(build.add, estimates, last)
