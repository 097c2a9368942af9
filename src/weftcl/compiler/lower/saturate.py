"""Spell out a saturating conversion from floats to integers, for a target that has none."""

import struct

from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import DOUBLE, FLOAT, HALF, I1, I32, VectorType
from weftcl.compiler.ir.values import Instruction, Value, constant, literal, splat

IS_SIGNED = {"llvm.fptosi.sat": True, "llvm.fptoui.sat": False}
"""For each intrinsic that converts."""


def saturate(build: Builder, call: Instruction) -> Value:
    source, type, is_signed = call.operands[0], call.type, IS_SIGNED[call.detail]
    if source.type.scalar is HALF:
        source = build.cast("fpext", source, source.type.with_scalar(FLOAT))
    digits = type.scalar.bits - is_signed
    lowest, highest = -(2**digits) * is_signed, 2**digits - 1

    def real(value: int) -> Value:
        fits = abs(value) < 2 ** (1024 if source.type.scalar is DOUBLE else 128)
        bits = struct.pack(">d", value if fits else float("inf" if value > 0 else "-inf"))
        scalar = literal(source.type.scalar, f"0x{bits.hex()}")
        return splat(scalar, source.type.count) if isinstance(source.type, VectorType) else scalar

    def compare(predicate: str, left: Value, right: Value) -> Value:
        return build.append(Instruction("fcmp", type.with_scalar(I1), [left, right], predicate))

    clamped = build.select(compare("ogt", source, real(lowest)), source, real(lowest))
    holds_highest = digits <= (53 if source.type.scalar is DOUBLE else 24)
    if holds_highest:
        clamped = build.select(compare("olt", clamped, real(highest)), clamped, real(highest))
    if type.scalar.bits < 32:
        result = build.resize(build.cast("fptosi", clamped, type.with_scalar(I32)), type)
    else:
        result = build.cast("fptosi" if is_signed else "fptoui", clamped, type)
    if not holds_highest:
        too_high = compare("oge", source, real(highest + 1))
        result = build.select(too_high, constant(type, highest), result)
    return build.select(compare("ord", source, source), result, 0) if is_signed else result
