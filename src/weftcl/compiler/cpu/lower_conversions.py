"""Expand saturating conversions from floats to integers, which LLVM would do lane by lane on x86.

Needs: code at its final width. Until then a conversion is one instruction to the other passes.
"""

from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.ir.builder import rewrite
from weftcl.compiler.ir.values import Function, Instruction
from weftcl.compiler.lower.saturate import IS_SIGNED, saturate


def lower_conversions(function: Function, machine: Machine) -> bool:
    def is_slow(inst: Instruction) -> bool:
        return inst.detail in IS_SIGNED and (machine.is_x86 or inst.type.scalar.bits > 64)

    if not any(map(is_slow, function.instructions())):
        return False
    rewrite(function, lambda build, inst: saturate(build, inst) if is_slow(inst) else None)
    return True
