"""About the most instructions that one work-item runs. It guides effort, and proves nothing."""

import math
from collections.abc import Mapping

from weftcl.compiler.analysis.affine import Affine
from weftcl.compiler.analysis.calls import callees_first
from weftcl.compiler.analysis.induction import find_counters, trip_counts
from weftcl.compiler.analysis.ranges import Range, Ranges
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.edges import incoming
from weftcl.compiler.ir.values import Function, Instruction, Module, Value, number_of

_SCALINGS = ("shl", "lshr", "ashr", "mul", "sdiv", "udiv")
_SCALING_ITERATIONS = 16
"""For a loop that halves or doubles its counter."""


def most_instructions(kernel: Function, module: Module, ids: Mapping[Value, Range]) -> float:
    """Vast or infinite if the kernel's arguments or its data decide how long a loop runs."""
    affine, ranges = Affine(), Ranges()
    for value, known in ids.items():
        ranges.assume(value, known)
    totals: dict[str, float] = {}
    for function in callees_first(kernel, module):
        graph = Graph(function)
        counts = dict.fromkeys(graph.order, 1.0)
        for loop in reversed(graph.loops):
            iterations = _most_iterations(loop, affine, ranges)
            for block in loop.blocks:
                counts[block] *= iterations
        totals[function.name] = sum(
            count * totals.get(inst.detail, 1)
            for block, count in counts.items()
            for inst in block.instructions
        )
    return totals[kernel.name]


def _most_iterations(loop: Loop, affine: Affine, ranges: Ranges) -> float:
    """This also bounds the loop's counters, on which the loops inside it may depend."""
    latch, *others = loop.latches
    if others or not latch.terminator.operands:
        return math.inf
    if not (trips := trip_counts(loop, affine, ranges)):
        return _SCALING_ITERATIONS if _tests_scaled_counter(loop, affine) else math.inf
    for phi, counter in find_counters(loop).items():
        if counter.step and counter.advance.op != "gep":
            starts = [each for each in phi.operands if each is not counter.at_latch]
            firsts = [end for start in starts for end in ranges.of(start)]
            lasts = [first + counter.step * (trips.high - 1) for first in firsts]
            ranges.assume(phi, Range.around([*firsts, *lasts]))
    return trips.high


def _tests_scaled_counter(loop: Loop, affine: Affine) -> bool:
    (latch,) = loop.latches
    (test,) = latch.terminator.operands
    if not isinstance(test, Instruction) or test.op != "icmp":
        return False
    tested = {term for operand in test.operands for term in affine.of(operand, 32).terms}
    for phi in loop.header.phis():
        following = incoming(phi, latch)
        if isinstance(following, Instruction) and following.op in _SCALINGS:
            is_scaled = following.operands[0] is phi and number_of(following.operands[1])
            if is_scaled and tested & {phi, following}:
                return True
    return False
