"""Spell out a saturating conversion from floats to integers, for a target that has none."""

import struct

from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import DOUBLE, FLOAT, HALF, I1, I32, Type, VectorType
from weftcl.compiler.ir.values import Instruction, Value, constant, literal, splat

IS_SIGNED = {"llvm.fptosi.sat": True, "llvm.fptoui.sat": False}
"""For each intrinsic that converts."""


def saturate(build: Builder, call: Instruction) -> Value:
    source, type, is_signed = call.operands[0], call.type, IS_SIGNED[call.detail]
    if source.type.scalar is HALF:
        source = build.cast("fpext", source, source.type.with_scalar(FLOAT))
    lowest, highest = _limits(call)
    clamped = _limit(build, source, "ogt", lowest)
    holds_highest = highest.bit_length() <= (53 if source.type.scalar is DOUBLE else 24)
    if holds_highest:
        clamped = _limit(build, clamped, "olt", highest)
    if type.scalar.bits < 32:
        result = build.resize(build.cast("fptosi", clamped, type.with_scalar(I32)), type)
    else:
        result = build.cast("fptosi" if is_signed else "fptoui", clamped, type)
    if not holds_highest:
        too_high = _compare(build, "oge", source, _real(source.type, highest + 1))
        result = build.select(too_high, constant(type, highest), result)
    return build.select(_compare(build, "ord", source, source), result, 0) if is_signed else result


def saturate_and_return(build: Builder, call: Instruction) -> Value:
    """The result as a float again. Rounding in place takes half as long as two conversions."""
    source, (lowest, highest) = call.operands[0], _limits(call)
    type = source.type
    if highest.bit_length() > (53 if type.scalar is DOUBLE else 24):
        highest += 1  # It rounds to this.
    clamped = _limit(build, _limit(build, source, "ogt", lowest), "olt", highest)
    # An integer has no NaN and no negative zero.
    is_whole = _compare(build, "oge", build.pure_call("llvm.fabs", type, source), _real(type, 1))
    return build.select(is_whole, build.pure_call("llvm.trunc", type, clamped), _real(type, 0))


def _limits(call: Instruction) -> tuple[int, int]:
    is_signed = IS_SIGNED[call.detail]
    digits = call.type.scalar.bits - is_signed
    return -(2**digits) * is_signed, 2**digits - 1


def _limit(build: Builder, value: Value, predicate: str, bound: int) -> Value:
    real = _real(value.type, bound)
    return build.select(_compare(build, predicate, value, real), value, real)


def _compare(build: Builder, predicate: str, left: Value, right: Value) -> Value:
    return build.append(Instruction("fcmp", left.type.with_scalar(I1), [left, right], predicate))


def _real(type: Type, value: int) -> Value:
    fits = abs(value) < 2 ** (1024 if type.scalar is DOUBLE else 128)
    bits = struct.pack(">d", value if fits else float("inf" if value > 0 else "-inf"))
    scalar = literal(type.scalar, f"0x{bits.hex()}")
    return splat(scalar, type.count) if isinstance(type, VectorType) else scalar
