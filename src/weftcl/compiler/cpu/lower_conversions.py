"""Expand saturating conversions from floats to integers, which LLVM would do lane by lane on x86.

Needs: code at its final width. Until then a conversion is one instruction to the other passes.
"""

from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import HALF
from weftcl.compiler.ir.values import Function, Instruction, Value
from weftcl.compiler.lower.saturate import IS_SIGNED, saturate, saturate_and_return
from weftcl.compiler.lower.simplify import remove_dead_code


def lower_conversions(function: Function, machine: Machine) -> bool:
    slow = {
        inst
        for inst in function.instructions()
        if inst.detail in IS_SIGNED and (machine.is_x86 or inst.type.scalar.bits > 64)
    }
    if not slow:
        return False
    # AVX has an instruction that rounds.
    trips = _find_round_trips(function, slow) if machine.register_bits >= 256 else {}
    slow -= set(trips.values())

    def lower(build: Builder, inst: Instruction) -> Value | None:
        if inst in trips:
            return saturate_and_return(build, trips[inst])
        return saturate(build, inst) if inst in slow else None

    rewrite(function, lower)
    if trips:
        remove_dead_code(function)
    return True


def _find_round_trips(
    function: Function, conversions: set[Instruction]
) -> dict[Instruction, Instruction]:
    """For each cast such as `(float)(int)x`, the inner one, if nothing else uses that."""
    users = function.users()
    return {
        inst: inner
        for inst in function.instructions()
        if inst.op in ("sitofp", "uitofp")
        and isinstance(inner := inst.operands[0], Instruction)
        and inner in conversions
        and len(users[inner]) == 1
        and IS_SIGNED[inner.detail] == (inst.op == "sitofp")
        and inner.operands[0].type is inst.type
        and inst.type.scalar is not HALF
        and inner.type.scalar.bits <= 64
    }
