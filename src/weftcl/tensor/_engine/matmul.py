"""Products of float32 and float64 matrices, a tile of the result to a work-item."""

from typing import NamedTuple

from weftcl.tensor._dtypes import C_TYPES, DType
from weftcl.tensor._engine.view import View
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._runtime.memory import Memory
from weftcl.tensor._runtime.program import Grid, Program, build, ceil_divide, covering
from weftcl.tensor._runtime.runtime import Runtime

_PACKING_RUN = 16  # steps of k that one work-item copies
_SHORTEST_PART = 1024
_GROUPS_PER_UNIT = 8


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
    program = build(runtime, source, "matmul")

    result = View.empty(runtime, dtype, (batches, m, n))
    left_panels, down = _pack(program, left, side * rows)
    right_panels, across = _pack(program, right.permuted((0, 2, 1)), side * 2 * width)
    wanted = _GROUPS_PER_UNIT * runtime.device.compute_units // (batches * down * across)
    span = max(_SHORTEST_PART, ceil_divide(depth, max(wanted, 1)))
    parts = ceil_divide(depth, span)
    out = result.memory if parts == 1 else Memory(runtime, parts * result.memory.nbytes)
    program["multiply"](
        Grid((down * side, across * side, batches * parts), (side, side, 1)),
        [left_panels, right_panels, out, m, n, depth, batches, span],
    )
    if parts > 1:
        grid = covering(runtime, result.size)
        program["add_parts"](grid, [out, parts, result.size, result.memory])
    return result


def _tiling(runtime: Runtime, dtype: DType) -> _Tiling:
    if not runtime.is_cpu:
        side = next(side for side in (16, 8, 4, 1) if side * side <= runtime.largest_group)
        return _Tiling(rows=8, width=16 // dtype.itemsize, side=side)
    # The tile takes three quarters of the registers: 32 of 64 bytes, or else 512 bytes in all.
    if runtime.device.cl_device.native_vector_width_float >= 16:
        return _Tiling(rows=12, width=64 // dtype.itemsize, side=1)
    return _Tiling(rows=6, width=32 // dtype.itemsize, side=1)


def _pack(program: Program, view: View, lanes: int) -> tuple[Memory, int]:
    runtime = view.memory.runtime
    batches, size, depth = view.shape
    panels = ceil_divide(size, lanes)
    packed = Memory(runtime, batches * panels * depth * lanes * view.dtype.itemsize)
    program["pack"](
        covering(runtime, lanes, ceil_divide(depth, _PACKING_RUN), batches * panels),
        [view.memory, view.offset, *view.strides, size, depth, lanes, panels, packed],
    )
    return packed, panels
