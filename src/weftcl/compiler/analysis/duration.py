"""About the most instructions that one work-item runs. It guides effort, and proves nothing."""

from collections.abc import Mapping
from typing import NamedTuple

from weftcl.compiler.analysis.affine import Affine
from weftcl.compiler.analysis.cached import Analyses
from weftcl.compiler.analysis.calls import callees_first
from weftcl.compiler.analysis.induction import find_counters, trip_counts
from weftcl.compiler.analysis.ranges import Range, Ranges
from weftcl.compiler.ir.cfg import Loop
from weftcl.compiler.ir.edges import incoming
from weftcl.compiler.ir.values import Function, Instruction, Module, Value, number_of

_SCALINGS = ("shl", "lshr", "ashr", "mul", "sdiv", "udiv")
_SCALING_ITERATIONS = 16
"""For a loop that halves or doubles its counter."""
_GUESSED_ITERATIONS = 32
_VAST_ITERATIONS = 2**22
"""A bound beyond this is probably just that of an integer's type."""


class Duration(NamedTuple):
    instructions: int
    is_guess: bool
    """Whether data decides how long a loop runs, so that there is no bound."""
    size: int
    """The instructions that there are."""


def estimate_duration(kernel: Function, module: Module, known: Mapping[Value, Range]) -> Duration:
    """`known` has the ranges of the kernel's ids and arguments."""
    affine, ranges = Affine(), Ranges()
    for value, each in known.items():
        ranges.assume(value, each)
    totals: dict[str, int] = {}
    is_guess, size = False, 0
    for function in callees_first(kernel, module):
        graph = Analyses(function, {}).graph
        counts = dict.fromkeys(graph.order, 1)
        for loop in reversed(graph.loops):
            iterations = _most_iterations(loop, affine, ranges)
            is_guess |= iterations is None
            for block in loop.blocks:
                counts[block] *= iterations or _GUESSED_ITERATIONS
        totals[function.name] = sum(
            count * totals.get(inst.detail, 1)
            for block, count in counts.items()
            for inst in block.instructions
        )
        size += sum(len(block.instructions) for block in graph.order)
    return Duration(totals[kernel.name], is_guess, size)


def _most_iterations(loop: Loop, affine: Affine, ranges: Ranges) -> int | None:
    """This also bounds the loop's counters, on which the loops inside it may depend."""
    latch, *others = loop.latches
    if others or not latch.terminator.operands:
        return None
    if not (trips := trip_counts(loop, affine, ranges)):
        return _SCALING_ITERATIONS if _tests_scaled_counter(loop, affine) else None
    if trips.high > max(_VAST_ITERATIONS, 2 * trips.low):
        return None
    for phi, counter in find_counters(loop).items():
        if counter.advance.op != "gep" and (step := counter.known_step(ranges)):
            starts = [each for each in phi.operands if each is not counter.at_latch]
            firsts = [end for start in starts for end in ranges.of(start)]
            lasts = [first + step * (trips.high - 1) for first in firsts]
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
