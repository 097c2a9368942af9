"""Find loops in which one work-item may wait for another, which would never end in lock step."""

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.values import Instruction, Value, number_of


def find_spin_wait(graph: Graph) -> Instruction | None:
    """An atomic or volatile read that a loop repeats with the same operands until it changes.

    A compare-and-swap whose expected value follows the memory is no such thing: in each round one
    lane succeeds. Needs normal loops.
    """
    for loop in graph.loops:
        inside = [inst for block in loop.blocks for inst in block.instructions]
        reads = [
            i
            for i in inside
            if i.op in ops.ACCESSES and i.op != "store" and not ops.is_plain_access(i)
        ]
        if not reads:
            continue
        changing: set[Value] = {inst for inst in inside if not ops.is_speculatable(inst)}
        for inst in inside:
            if not changing.isdisjoint(inst.operands):
                changing.add(inst)
        if any(read.op == "cmpxchg" and read.operands[1] in changing for read in reads):
            continue
        for read in reads:
            counts = (
                read.op == "atomicrmw" and read.detail in ("add", "sub") and not _adds_zero(read)
            )
            if not counts and changing.isdisjoint(read.operands) and read in _feeds_control(inside):
                return read
    return None


def _adds_zero(atomic: Instruction) -> bool:
    return number_of(atomic.operands[1]) == 0


def _feeds_control(instructions: list[Instruction]) -> set[Value]:
    inside = set(instructions)
    pending = [inst for inst in instructions if inst.op == "br"]
    found: set[Value] = set()
    while pending:
        for operand in pending.pop().operands:
            if operand in inside and operand not in found:
                assert isinstance(operand, Instruction)
                found.add(operand)
                pending.append(operand)
    return found
