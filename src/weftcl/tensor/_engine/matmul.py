"""Products of float32 and float64 matrices by kernels, a tile of the result to a work-item."""

from typing import NamedTuple

from weftcl.tensor._dtypes import C_TYPES, DType
from weftcl.tensor._engine.reduction import reduce
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._layout import ceil_divide
from weftcl.tensor._runtime.launch import Grid, covering, launch
from weftcl.tensor._runtime.program import Program, program_for
from weftcl.tensor._runtime.runtime import LOCK, Runtime
from weftcl.tensor._runtime.view import View

_PACKING_RUN = 16  # steps of k that one work-item copies
_SHORTEST_PART = 64
_LONGEST_PART = 1 << 14  # of additions in one accumulator, beyond which float32 loses digits
_GROUPS_PER_UNIT = 2


class _Tiling(NamedTuple):
    rows: int
    width: int
    side: int


def multiply(left: View, right: View) -> View:
    """(batch, m, k) times (batch, k, n), of one dtype, with no size 0."""
    runtime, dtype = left.memory.runtime, left.dtype
    batches, m, depth = left.shape
    n = right.shape[2]
    rows, width, side = tiling = _tiling(runtime, dtype)
    each_row = " ".join(f"X({row})" for row in range(rows))
    source = kernel_source(
        "matmul", T=C_TYPES[dtype], each_row=each_row, run=_PACKING_RUN, **tiling._asdict()
    )
    program = program_for(runtime, source, "matmul")

    left_panels, down = _pack(program, left, side * rows)
    right_panels, across = _pack(program, right.permuted((0, 2, 1)), side * 2 * width)
    wanted = _GROUPS_PER_UNIT * runtime.device.compute_units // (batches * down * across)
    span = min(max(_SHORTEST_PART, ceil_divide(depth, max(wanted, 1))), _LONGEST_PART)
    parts = ceil_divide(depth, span)
    out = View.empty(runtime, dtype, (parts, batches, m, n))
    grid = Grid((down * side, across * side, batches * parts), (side, side, 1))
    launch(program, "multiply", grid, (left_panels, right_panels, out), m, n, depth, batches, span)
    if parts > 1:
        with LOCK:
            out = reduce(runtime, "sum", out, (0,))
    return out.permuted((1, 2, 3))


def _tiling(runtime: Runtime, dtype: DType) -> _Tiling:
    side = next(side for side in (16, 8, 4, 1) if side * side <= runtime.largest_group)
    return _Tiling(rows=8, width=16 // dtype.itemsize, side=side)


def _pack(program: Program, view: View, lanes: int) -> tuple[View, int]:
    runtime = view.memory.runtime
    batches, size, depth = view.shape
    panels = ceil_divide(size, lanes)
    packed = View.empty(runtime, view.dtype, (batches, panels, depth, lanes))
    grid = covering(runtime, lanes, ceil_divide(depth, _PACKING_RUN), batches * panels)
    launch(program, "pack", grid, (view, packed), *view.strides, size, depth, lanes, panels)
    return packed, panels
