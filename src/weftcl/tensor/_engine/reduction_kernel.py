"""How a reduction is shared among work-items."""

from collections.abc import Sequence
from math import isqrt

from weftcl.tensor._dtypes import DType
from weftcl.tensor._engine.accumulators import accumulator
from weftcl.tensor._engine.body import Body, computing, dtype_of
from weftcl.tensor._engine.coordinates import Coordinate, positions, prefetches
from weftcl.tensor._engine.elementwise import Layout
from weftcl.tensor._engine.expression import Step
from weftcl.tensor._engine.summation import Order
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._layout import Shape, broadcast_strides, ceil_divide, merge_axes, round_up
from weftcl.tensor._runtime.launch import Grid, Launch, covering
from weftcl.tensor._runtime.program import program_for
from weftcl.tensor._runtime.runtime import Runtime

_SHORT_RANGE = 64  # below this, merging a row of work-items costs more than it saves
_LONG_SPAN = 4096
_MOST_ROW_RESULTS = 1 << 26  # which keeps the count of tasks within 32 bits
_FEW_RESULTS = 8
_SMALL_JOB = 1 << 16  # elements that are not worth a second launch
_LONGEST_RUN = 1024  # of additions in one accumulator, beyond which float32 loses digits
_CPU_STREAMS = 24  # rows that a work-item walks down before the prefetcher loses track
_SHORTEST_GPU_RUN = 32
_GPU_WORK_ITEMS = 1 << 17


def plan(
    runtime: Runtime,
    reduction: str,
    shape: Shape,
    axes: Shape,
    steps: Sequence[Step],
    layouts: Sequence[Layout],
    *,
    is_whole: bool,
) -> tuple[Launch, Order]:
    """The launch, and how it walks each result's range: as one chunk if `is_whole`."""
    strides = [broadcast_strides(*each, shape) for each in layouts]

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
    outputs, length = x.size * y.size, r.size * s.size
    by_row = (
        r.size >= _SHORT_RANGE
        and outputs <= _MOST_ROW_RESULTS
        and (
            x.size < _FEW_RESULTS
            or _gathers(reduced[-1][1]) < _gathers(kept[-1][1])
            or (is_whole and not runtime.is_cpu and outputs < r.size)
        )
    )
    lanes = 16 if runtime.is_cpu else 128 if r.size > 512 else 32
    lanes = min(lanes, runtime.tree_group)
    rows = min(lanes if runtime.is_cpu else 8, runtime.largest_group // lanes)
    span = length if is_whole else _chunk_length(runtime, outputs, length, lanes if by_row else 1)
    r_span = max(1, min(span, r.size))
    s_span = max(1, span // r_span)
    r_chunks = max(1, ceil_divide(r.size, r_span))
    chunks = r_chunks * ceil_divide(s.size, s_span) if length else 1
    if by_row:
        # Long rows come in smaller groups, so that there are enough for all the cores.
        height = min(rows, 2) if runtime.is_cpu and min(span, length) > _LONG_SPAN else rows
        grid = Grid((lanes, round_up(outputs * chunks, height)), (lanes, height))
    else:
        grid = covering(runtime, x.size, y.size, chunks)

    totals = accumulator(reduction, dtype_of(steps[-1]))
    body = computing(steps, [len(steps) - 1])
    body.definitions += totals.definitions
    ahead = prefetches(runtime, "lane", kept + reduced, len(strides)) if by_row else ""
    source = kernel_source(
        "reduce",
        preamble=body.preamble,
        accumulator=totals.source,
        by_row=int(by_row),
        merges_by_tree=int(not runtime.is_cpu),
        lanes=lanes,
        rows=rows,
        nested=int(len(reduced) > 1),
        keeps_struct=int(chunks > 1 and totals.struct_bytes > 0),
        pointers="".join(f"{each}, " for each in body.pointer_parameters),
        scalars="".join(f"{each}, " for each in body.scalar_parameters),
        geometry=", ".join(name for each in coordinates for name in each.parameters),
        y_setup=y.setup,
        s_setup=s.setup,
        code=f"{positions(coordinates)}{ahead}\n    {body.code}",
        value=f"v{len(steps) - 1}",
    )
    constants = [argument for each in coordinates for argument in each.arguments]
    program = program_for(runtime, source, f"{body.label} {reduction}".strip())
    launch = Launch(program, "reduce", grid, [*constants, chunks, r_chunks, r_span, s_span, 0])
    return launch, Order(tuple(order), r.size, r_span, s_span, lanes if by_row else 1, chunks)


def combination(
    runtime: Runtime, reduction: str, dtype: DType, outputs: int, chunks: int
) -> Launch:
    """Merges partial results that are structures."""
    totals = accumulator(reduction, dtype)
    preamble = Body("", definitions=list(totals.definitions)).preamble
    source = kernel_source("combine", preamble=preamble, accumulator=totals.source)
    program = program_for(runtime, source, f"combine {reduction}")
    return Launch(program, "combine", covering(runtime, outputs), [outputs, chunks, 0])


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
