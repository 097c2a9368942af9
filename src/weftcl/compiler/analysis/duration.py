"""About the most instructions that one work-item runs. It guides effort, and proves nothing."""

from collections.abc import Iterator, Mapping

from weftcl.compiler.analysis.affine import Affine
from weftcl.compiler.analysis.cached import Analyses
from weftcl.compiler.analysis.calls import callees_first
from weftcl.compiler.analysis.induction import find_counters, trips_to_meet
from weftcl.compiler.analysis.ranges import Range, Ranges
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.edges import incoming
from weftcl.compiler.ir.values import Block, Function, Instruction, Module, Value, number_of
from weftcl.protocol.tuples import NamedTuple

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
    affine, ranges = Affine(), Ranges(is_estimate=True)
    for value, each in known.items():
        ranges.assume(value, each)
    totals: dict[str, int] = {}
    is_guess, size = False, 0
    for function in callees_first(kernel, module):
        graph = Analyses(function, {}).graph
        counts, has_unbounded_loop = _count_runs(graph, affine, ranges)
        is_guess |= has_unbounded_loop
        totals[function.name] = sum(
            count * totals.get(inst.detail, 1)
            for block, count in counts.items()
            for inst in block.instructions
        )
        size += sum(len(block.instructions) for block in graph.order)
    return Duration(totals[kernel.name], is_guess, size)


def _count_runs(graph: Graph, affine: Affine, ranges: Ranges) -> tuple[dict[Block, int], bool]:
    """How often each block runs that can be reached, and whether any of that is a guess."""
    counts: dict[Block, int] = {}
    by_loop: dict[Loop | None, int] = {None: 1}
    reached, is_guess = {graph.order[0]}, False
    for block in filter(reached.__contains__, graph.order):
        loop = graph.loop_of.get(block)
        if loop and loop not in by_loop:
            iterations = _most_iterations(graph, loop, affine, ranges)
            is_guess |= iterations is None
            by_loop[loop] = by_loop.get(loop.parent, 1) * (iterations or _GUESSED_ITERATIONS)
        counts[block] = by_loop[loop]
        for successor in block.successors:
            # A counter's range is only an estimate, so every way out of a loop stays open.
            leaves = loop and not graph.contains(loop, successor)
            if leaves or all(
                ranges.outcome(t) in (holds, None) for t, holds in _tests(block, successor)
            ):
                reached.add(successor)
    return counts, is_guess


def _tests(block: Block, successor: Block) -> Iterator[tuple[Instruction, bool]]:
    """The comparisons on an edge, with their outcomes."""
    for condition in block.terminator.operands:
        yield from ops.implied_tests(condition, successor is block.successors[0])


def _most_iterations(graph: Graph, loop: Loop, affine: Affine, ranges: Ranges) -> int | None:
    """This also bounds the loop's counters, on which the loops inside it may depend."""
    if len(loop.latches) > 1:
        return None
    bounds = (_bound(*test, loop, affine, ranges) for test in _tests_to_stay(graph, loop))
    if not (most := min(filter(None, bounds), default=None)):
        return None
    for phi, counter in find_counters(loop).items():
        if counter.advance.op != "gep" and (step := counter.known_step(ranges)):
            starts = [each for each in phi.operands if each is not counter.at_latch]
            firsts = [end for start in starts for end in ranges.of(start)]
            lasts = [first + step * (most - 1) for first in firsts]
            ranges.assume(phi, Range.around([*firsts, *lasts]))
    return most


def _tests_to_stay(graph: Graph, loop: Loop) -> Iterator[tuple[Instruction, str]]:
    """The comparisons that every full iteration makes, with the predicates that hold in it."""
    for block in loop.blocks:
        inside = [successor for successor in block.successors if graph.contains(loop, successor)]
        if len(inside) == 1 and graph.dominates(block, loop.latches[0]):
            for test, outcome in _tests(block, inside[0]):
                yield test, test.detail if outcome else ops.NEGATED[test.detail]


def _bound(
    test: Instruction, predicate: str, loop: Loop, affine: Affine, ranges: Ranges
) -> int | None:
    if not (meeting := trips_to_meet(test, loop, affine, ranges)):
        return _SCALING_ITERATIONS if _tests_scaled_counter(test, loop, affine) else None
    trips, step = meeting
    if predicate[-2:] not in ("ne", *(("lt", "le") if step > 0 else ("gt", "ge"))):
        return None
    if trips.high <= 0:
        return None if predicate == "ne" else 1
    return trips.high if trips.high <= max(_VAST_ITERATIONS, 2 * trips.low) else None


def _tests_scaled_counter(test: Instruction, loop: Loop, affine: Affine) -> bool:
    tested = {term for operand in test.operands for term in affine.of(operand, 32).terms}
    for phi in loop.header.phis():
        following = incoming(phi, loop.latches[0])
        if isinstance(following, Instruction) and following.op in _SCALINGS:
            is_scaled = following.operands[0] is phi and number_of(following.operands[1])
            if is_scaled and tested & {phi, following}:
                return True
    return False
