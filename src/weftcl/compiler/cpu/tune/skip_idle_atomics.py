"""Look before an atomic minimum or maximum: most change nothing, and a load locks no cache line.

An atomic that orders no other access may count as having come right after the value that it read.
Needs: widened code, in which lanes already take their turns.
"""

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.values import Function, Instruction, Value


def skip_idle_atomics(function: Function) -> bool:
    """Return whether anything changed."""
    if not any(map(_may_be_idle, function.instructions())):
        return False
    rewrite(function, lambda build, inst: _look_first(build, inst) if _may_be_idle(inst) else None)
    return True


def _may_be_idle(inst: Instruction) -> bool:
    is_extreme = inst.op == "atomicrmw" and inst.detail in ops.ATOMIC_EXTREMES
    return is_extreme and inst.ordering == "monotonic"


def _look_first(build: Builder, atomic: Instruction) -> Value:
    address, given = atomic.operands
    seen = build.load(atomic.type, address, atomic.align)
    seen.flags, seen.ordering = "atomic", atomic.ordering
    is_idle = build.icmp("eq", build.updated(atomic.detail, seen, given), seen)
    update = atomic.copy(atomic.operands)
    return build.either(is_idle, lambda: [seen], lambda: [build.append(update)])[0]
