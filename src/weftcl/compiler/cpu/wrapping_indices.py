"""Keep LLVM 22 from vectorizing a loop whose index wraps around, as in `a[base + (i + 1) % 64]`.

It tests at run time that the whole index does not overflow, takes that to cover the narrow part
too, and so reads straight on. Such loops gain little from its vectors anyway.
"""

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.loop_hints import KEEP_SCALAR, NO_REMAINDER, SCALAR_WITHOUT_REMAINDER
from weftcl.compiler.ir.types import I8, I16
from weftcl.compiler.ir.values import Function, Value

_DROPPING_BITS = frozenset({"and", "lshr", "ashr", *ops.DIVISIONS})


def keep_wrapping_loops_scalar(function: Function) -> None:
    """Outer loops count too, since LLVM may unroll what is inside them."""
    for loop in filter(_has_wrapping_address, Graph(function).loops):
        for branch in (latch.terminator for latch in loop.latches):
            is_item_loop = branch.detail == NO_REMAINDER
            branch.detail = SCALAR_WITHOUT_REMAINDER if is_item_loop else KEEP_SCALAR


def _has_wrapping_address(loop: Loop) -> bool:
    moving, wrapping = set[Value](loop.header.phis()), set[Value]()
    for inst in loop.instructions():
        if inst.op in ops.ACCESSES:
            if ops.address(inst) in wrapping:
                return True
        elif not moving.isdisjoint((inst, *inst.operands)):
            moving.add(inst)
            drops_bits = inst.op in _DROPPING_BITS or inst.type in (I8, I16)
            if drops_bits or not wrapping.isdisjoint(inst.operands):
                wrapping.add(inst)
    return False
