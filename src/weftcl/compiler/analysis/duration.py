"""About the most instructions that one work-item runs. It guides effort, and proves nothing."""

import math

from weftcl.compiler.analysis.calls import callees_first
from weftcl.compiler.analysis.induction import find_counters
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.values import Function, Instruction, Module, Value, number_of

_COPIES = ("zext", "sext", "trunc", "freeze")
_SCALINGS = ("shl", "lshr", "ashr", "mul", "sdiv", "udiv")
_SCALING_ITERATIONS = 16
"""For a loop that halves or doubles its counter."""
_DEPTH = 4


def most_instructions(kernel: Function, module: Module) -> float:
    """Infinite if the kernel's arguments or its data decide how long a loop runs."""
    totals: dict[str, float] = {}
    for function in callees_first(kernel, module):
        graph = Graph(function)
        counts = dict.fromkeys(graph.order, 1.0)
        for loop in graph.loops:
            if (iterations := _most_iterations(loop)) == math.inf:
                return math.inf
            for block in loop.blocks:
                counts[block] *= iterations
        totals[function.name] = sum(
            count * totals.get(inst.detail, 1)
            for block, count in counts.items()
            for inst in block.instructions
        )
    return totals[kernel.name]


def _most_iterations(loop: Loop) -> float:
    (latch, *others), counters = loop.latches, find_counters(loop)
    test = next(iter(latch.terminator.operands), None)
    if others or not isinstance(test, Instruction) or test.op != "icmp":
        return math.inf
    for tested, limit in (test.operands, test.operands[::-1]):
        for phi in loop.header.phis():
            following = phi.operands[phi.blocks.index(latch)]
            if _without_copies(tested) not in (phi, following):
                continue
            if isinstance(following, Instruction) and following.op in _SCALINGS:
                is_scaled = following.operands[0] is phi and number_of(following.operands[1])
                return _SCALING_ITERATIONS if is_scaled else math.inf
            if phi in counters and (step := counters[phi].step):
                starts = [value for value in phi.operands if value is not following]
                ends = [limit] if step > 0 else [limit, *starts]
                return 1 + sum(map(_magnitude, ends)) / abs(step)
    return math.inf


def _magnitude(value: Value, depth: int = 0) -> float:
    value = _without_copies(value)
    if (number := number_of(value)) is not None:
        return abs(number)
    if not isinstance(value, Instruction) or depth > _DEPTH:
        return math.inf
    if value.op in ("add", "or"):
        return sum(_magnitude(operand, depth + 1) for operand in value.operands)
    if value.op in ("and", "urem", "srem") or value.detail in ("llvm.umin", "llvm.smin"):
        number = number_of(value.operands[1]) or 0
        return number if number > 0 else math.inf
    return math.inf


def _without_copies(value: Value) -> Value:
    while isinstance(value, Instruction) and value.op in _COPIES:
        value = value.operands[0]
    return value
