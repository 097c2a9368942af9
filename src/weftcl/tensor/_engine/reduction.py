"""Kernels that reduce an expression along axes without storing it."""

from collections.abc import Sequence
from math import isqrt
from typing import NamedTuple

from weftcl.tensor._engine.accumulators import accumulator
from weftcl.tensor._engine.body import computing, operand_arguments
from weftcl.tensor._engine.coordinates import Coordinate, positions
from weftcl.tensor._engine.elementwise import remember
from weftcl.tensor._engine.expression import Node, Scalar, Trace
from weftcl.tensor._engine.layout import Shape, broadcast_strides, merge_axes
from weftcl.tensor._engine.view import View
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._runtime.memory import Memory
from weftcl.tensor._runtime.program import (
    Argument,
    Grid,
    Program,
    build,
    ceil_divide,
    covering,
    round_up,
)
from weftcl.tensor._runtime.runtime import Runtime

_SHORT_RANGE = 64  # below this, merging a row of work-items costs more than it saves
_FEW_RESULTS = 8
_SMALL_JOB = 1 << 16  # elements that are not worth a second launch
_LONGEST_RUN = 1024  # of additions in one accumulator, beyond which float32 loses digits
_CPU_STREAMS = 24  # rows that a work-item walks down before the prefetcher loses track
_SHORTEST_GPU_RUN = 32
_GPU_WORK_ITEMS = 1 << 17


class _Plan(NamedTuple):
    program: Program
    kernel: str
    grid: Grid
    geometry: list[Argument]
    chunking: list[Argument]
    chunks: int


def reduce(
    runtime: Runtime, reduction: str, value: View | Node, axes: Shape, divisor: float
) -> View:
    """A new dense view, with size 1 along `axes`."""
    totals = accumulator(reduction, value.dtype)
    shape = tuple(1 if axis in axes else size for axis, size in enumerate(value.shape))
    result = View.empty(runtime, totals.result, shape)
    outputs = result.size
    if outputs == 0:
        return result
    trace = Trace(value)
    layouts = tuple((view.shape, view.strides) for view in trace.views)
    key = (reduction, axes, tuple(trace.steps), layouts)
    plan: _Plan | None = runtime.plans.get(key)
    if plan is None:
        plan = _plan(runtime, reduction, value, axes, trace)
        remember(runtime, key, plan)

    partials = result.memory
    if plan.chunks > 1:
        partials = Memory(runtime, plan.chunks * outputs * totals.itemsize)
    ending: list[Argument] = [result.memory, partials, Scalar(result.dtype, divisor).data]
    operands = operand_arguments(trace.views, trace.scalars)
    plan.program[plan.kernel](plan.grid, operands + plan.geometry + ending + plan.chunking)
    if plan.chunks > 1:
        plan.program["combine"](covering(runtime, outputs), [*ending, outputs, plan.chunks])
    return result


def _plan(runtime: Runtime, reduction: str, value: View | Node, axes: Shape, trace: Trace) -> _Plan:
    shape = value.shape
    strides = [broadcast_strides(view.shape, view.strides, shape) for view in trace.views]

    def merged(chosen: Sequence[int]) -> list[tuple[int, Shape]]:
        sizes = tuple(shape[axis] for axis in chosen)
        return merge_axes(sizes, [tuple(each[axis] for axis in chosen) for each in strides])

    order = sorted(axes)
    if not reduction.startswith("arg"):  # those count in C order
        order.sort(key=lambda axis: -sum(abs(each[axis]) for each in strides))
    kept = merged([axis for axis in range(len(shape)) if axis not in axes])
    reduced = merged(order)
    coordinates = x, y, r, s = (
        Coordinate(runtime, "x", kept[-1:], len(strides), innermost=True),
        Coordinate(runtime, "y", kept[:-1], len(strides)),
        Coordinate(runtime, "r", reduced[-1:], len(strides), innermost=True),
        Coordinate(runtime, "s", reduced[:-1], len(strides)),
    )
    lanes = min(16 if runtime.is_cpu else 128, 1 << runtime.largest_group.bit_length() - 1)
    rows = min(4, runtime.largest_group // lanes)
    outputs, length = x.size * y.size, r.size * s.size

    by_row = r.size >= _SHORT_RANGE and (
        x.size < _FEW_RESULTS or _gathers(reduced[-1][1]) < _gathers(kept[-1][1])
    )
    span = _chunk_length(runtime, outputs, length, lanes if by_row else 1)
    r_span = max(1, min(span, r.size))
    s_span = span // r_span
    r_chunks = max(1, ceil_divide(r.size, r_span))
    chunks = r_chunks * ceil_divide(s.size, s_span) if length else 1
    if by_row:
        grid = Grid((lanes, round_up(outputs * chunks, rows)), (lanes, rows))
    else:
        grid = covering(runtime, x.size, y.size, chunks)

    totals = accumulator(reduction, value.dtype)
    body = computing(trace.steps)
    body.definitions += totals.definitions
    parameters = body.parameters + [name for each in coordinates for name in each.parameters]
    source = kernel_source(
        "reduce",
        preamble=body.preamble,
        accumulator=totals.source,
        lanes=lanes,
        rows=rows,
        nested=int(len(reduced) > 1),
        parameters=", ".join(parameters),
        y_setup=y.setup,
        s_setup=s.setup,
        code=f"{positions(coordinates)}\n    {body.code}",
        value=f"v{len(trace.steps) - 1}",
    )
    return _Plan(
        build(runtime, source, f"{body.label} {reduction}".strip()),
        "by_row" if by_row else "by_item",
        grid,
        [argument for each in coordinates for argument in each.arguments],
        [chunks, r_chunks, r_span, s_span],
        chunks,
    )


def _gathers(strides: Shape) -> int:
    return sum(abs(stride) > 1 for stride in strides)


def _chunk_length(runtime: Runtime, outputs: int, length: int, lanes: int) -> int:
    """How many elements of one result's range `lanes` work-items reduce together."""
    run = max(1, ceil_divide(length, lanes))
    if outputs * length <= _SMALL_JOB and run <= _LONGEST_RUN:
        return run * lanes
    # Merging the chunks is a run of additions too: beyond a point, both grow alike.
    balanced = min(isqrt(run), run // _LONGEST_RUN)
    if not runtime.is_cpu:
        filling = ceil_divide(run * outputs * lanes, _GPU_WORK_ITEMS)
        wanted = min(max(filling, _SHORTEST_GPU_RUN), _LONGEST_RUN)
    elif lanes == 1 and run > 2 * _CPU_STREAMS:
        wanted = _CPU_STREAMS
    else:
        wanted = _LONGEST_RUN
    return max(wanted, balanced) * lanes
