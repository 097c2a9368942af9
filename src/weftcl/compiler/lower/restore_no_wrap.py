"""Mark the arithmetic that the ranges of ids and counters keep from overflowing.

Once `n` is a constant, LLVM multiplies `(i + 1) * n + j` out and drops its `nsw`. It then extends
each such index by itself, in each iteration, where one pointer with displacements would do.
Needs: the ids as calls.
"""

from collections.abc import Mapping

from weftcl.compiler.analysis.counted_loops import CountedLoop, as_counted
from weftcl.compiler.analysis.ranges import Range, Ranges
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import incoming
from weftcl.compiler.ir.types import I32
from weftcl.compiler.ir.values import Function

_INT = Range.of_width(32)
_WRAPPING = ("add", "sub", "mul", "shl")


def restore_no_wrap(function: Function, graph: Graph, answers: Mapping[str, Range]) -> bool:
    """`answers` has what each work-item primitive can return."""
    ranges, changed = Ranges(answers), False
    for loop in sorted(graph.loops, key=lambda loop: graph.index[loop.header]):
        counted = as_counted(graph, loop, may_test_counter=True)
        if counted and (known := _counter_range(counted, ranges)):
            ranges.assume(counted.counter, known)
    for inst in graph.instructions():
        may_wrap = inst.op in _WRAPPING and inst.type is I32 and "nsw" not in inst.flags
        if may_wrap and (exact := ranges.before_wrapping(inst)) and exact.lies_in(_INT):
            inst.flags, changed = f"{inst.flags} nsw".lstrip(), True
    return changed


def _counter_range(loop: CountedLoop, ranges: Ranges) -> Range | None:
    start, stride = ranges.of(incoming(loop.counter, loop.before)), ranges.of(loop.stride)
    end = ranges.of(loop.end)
    last = max(start.high, end.high - 1 + stride.high * (loop.test.operands[0] is loop.counter))
    most = Range.of_width(loop.counter.type.bits).high
    is_bounded = min(start.low, stride.low, end.low) >= 0 and last + stride.high <= most
    return Range(start.low, last) if is_bounded else None
