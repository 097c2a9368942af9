"""Make a counter again of an `int` that LLVM has widened.

LLVM turns `i += get_global_size(0)` into a 64-bit phi that is cut to 32 bits and extended in each
iteration, so that nothing seems to be added to the phi itself. If only its low bits are ever used,
adding to the phi gives the same ones.
"""

from collections import defaultdict

from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.types import I64
from weftcl.compiler.ir.values import Function, Instruction, Value, number_of

_LOW_BITS = 2**32 - 1


def restore_counters(function: Function, graph: Graph) -> bool:
    users: defaultdict[Value, list[Instruction]] = defaultdict(list)
    for inst in function.instructions() if graph.loops else ():
        for operand in inst.operands:
            users[operand].append(inst)
    changed = False
    for loop in graph.loops:
        latch = loop.latches[0]
        for phi in loop.header.phis():
            index = phi.blocks.index(latch)
            advance = phi.operands[index]
            if phi.type is not I64 or not isinstance(advance, Instruction) or advance.op != "add":
                continue
            operands = [phi if _extends(each, phi) else each for each in advance.operands]
            if phi in operands and all(map(_reads_low_bits, users[phi])):
                phi.operands[index] = following = Instruction("add", I64, operands)
                latch.instructions.insert(-1, following)
                changed = True
    return changed


def _is(value: Value, op: str, number: int) -> bool:
    return (
        isinstance(value, Instruction) and value.op == op and number_of(value.operands[1]) == number
    )


def _extends(value: Value, phi: Instruction) -> bool:
    """Whether the value is the phi's low half, with or without its sign."""
    if not isinstance(value, Instruction):
        return False
    if _is(value, "ashr", 32) and isinstance(shifted := value.operands[0], Instruction):
        return _is(shifted, "shl", 32) and shifted.operands[0] is phi
    return _is(value, "and", _LOW_BITS) and value.operands[0] is phi


def _reads_low_bits(user: Instruction) -> bool:
    if user.flags:  # `nsw` and its kin say something about the high bits.
        return False
    if user.op == "trunc":
        return user.type.bits <= 32
    return _is(user, "shl", 32) or _is(user, "and", _LOW_BITS)
