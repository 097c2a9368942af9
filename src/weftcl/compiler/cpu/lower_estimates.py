"""Turn the library's reciprocal estimates into instructions, at whatever width they now have.

Each machine uses one family of instructions for all widths, so that all widths give the same bits.
"""

from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import FLOAT, I8, I16, VectorType, vector
from weftcl.compiler.ir.values import Function, Instruction, Value, constant, literal, zero

ESTIMATES = {"__weft_rsqrt_estimate": "rsqrt", "__weft_reciprocal_estimate": "rcp"}


def lower_estimates(function: Function, machine: Machine) -> bool:
    def expand(build: Builder, inst: Instruction) -> Value | None:
        if inst.detail not in ESTIMATES:
            return None
        kind, (source,) = ESTIMATES[inst.detail], inst.operands
        if not machine.is_x86:  # NEON's estimates have only 8 bits.
            root = build.pure_call("llvm.sqrt", source.type, source) if kind == "rsqrt" else source
            one: Value = literal(FLOAT, "1.0")
            if isinstance(source.type, VectorType):
                one = build.splat(one, source.type.count)
            return build.binary("fdiv", one, root)
        if not isinstance(source.type, VectorType):
            return build.extract(_estimate(build, kind, build.splat(source, 4), machine), 0)
        return _in_registers(build, kind, source, source.type.count, machine)

    if not any(inst.detail in ESTIMATES for inst in function.instructions()):
        return False
    rewrite(function, expand)
    return True


def _in_registers(build: Builder, kind: str, source: Value, count: int, machine: Machine) -> Value:
    if count < 4:
        padded = build.shuffle(source, [lane % count for lane in range(4)])
        return build.shuffle(_estimate(build, kind, padded, machine), range(count))
    if count <= machine.natural_width:
        return _estimate(build, kind, source, machine)
    half = count // 2
    low, high = (
        _in_registers(build, kind, build.shuffle(source, range(start, start + half)), half, machine)
        for start in (0, half)
    )
    return build.shuffle(low, range(count), high)


def _estimate(build: Builder, kind: str, source: Value, machine: Machine) -> Value:
    bits = source.type.bits
    if machine.has_mask_registers:
        all_lanes = constant(I16 if bits == 512 else I8, -1)
        name = f"llvm.x86.avx512.{kind}14.ps.{bits}"
        return build.pure_call(name, source.type, source, zero(source.type), all_lanes)
    name = f"llvm.x86.avx.{kind}.ps.256" if bits == 256 else f"llvm.x86.sse.{kind}.ps"
    return build.pure_call(name, vector(FLOAT, bits // 32), source)
