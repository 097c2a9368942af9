"""On ARM, make the atomics that can hand memory to another work-group order it, as on x86.

OpenCL 1.x atomics promise no order, but programs build locks and "the last group finishes" from
them with no fence, and get away with it elsewhere.
Leaves: counters that nobody reads back relaxed, since those are the ones in hot loops.
"""

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.values import Function

_STRONGER = {"monotonic": "acq_rel", "monotonic monotonic": "acq_rel acquire"}


def order_atomics(function: Function) -> None:
    used = {operand for inst in function.instructions() for operand in inst.operands}
    for inst in function.instructions():
        if inst.op in ops.ATOMICS and (
            inst.op == "cmpxchg" or inst.detail == "xchg" or inst in used
        ):
            inst.ordering = _STRONGER.get(inst.ordering, inst.ordering)
