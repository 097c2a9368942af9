"""How far an address moves from one iteration of a loop to the next."""

from weftcl.compiler.analysis.affine import Sum
from weftcl.compiler.ir.cfg import Loop
from weftcl.compiler.ir.values import Instruction, Value, is_undefined, number_of

_PAGE_BYTES = 4096


def step_in(loop: Loop, address: Sum) -> int:
    """The bytes that the loop's counters with constant steps add."""
    total = 0
    for phi in loop.header.phis():
        if phi in address.terms:
            following = through_latch(phi.operands[phi.blocks.index(loop.latches[0])])
            if isinstance(following, Instruction) and following.op == "add":
                start, step = following.operands
                total += address.terms[phi] * (number_of(step) or 0) if start is phi else 0
    return total


def is_far(step: int) -> bool:
    return abs(step) >= _PAGE_BYTES


def through_latch(value: Value) -> Value:
    """A normal loop's latch has phis that are undefined on the edges that leave: see past one."""
    if isinstance(value, Instruction) and value.op == "phi":
        defined = {operand for operand in value.operands if not is_undefined(operand)}
        if len(defined) == 1:
            return defined.pop()
    return value
