"""From indices and masks to the shifts that a gather or a scatter takes. Call with LOCK held."""

from math import gcd

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import int32, int64
from weftcl.tensor._engine import elementwise, host
from weftcl.tensor._engine.expression import Scalar
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._layout import Shape
from weftcl.tensor._runtime import transfer
from weftcl.tensor._runtime.launch import Grid, covering, launch
from weftcl.tensor._runtime.program import program_for
from weftcl.tensor._runtime.view import View

_MOST_CLAIMS = 2**31 - 1
_MOST_CHUNKS = 1024  # of a mask, whose counts the host adds up
_RUN = 8  # neighbours in a mask that one work-item takes


def shifts_of(indices: View, lowest: int, size: int, stride: int) -> tuple[View, View]:
    """For dense int64 indices into an axis. Also a pair: whether one is out of range, and which."""
    runtime = indices.memory.runtime
    shifts, outlier = View.empty(runtime, int64, indices.shape), View.empty(runtime, int64, (2,))
    elementwise.fill(outlier, Scalar(int64, 0))
    if shifts.size:
        _launch("locate", [indices, shifts, outlier], lowest, size, stride)
    return shifts, outlier


def true_positions(mask: View, step: int = 1) -> View:
    """Where a boolean view is true, counted in C order. Only kernels take a `step` to count by."""
    runtime, size = mask.memory.runtime, mask.size
    if runtime.shares_host_memory:
        return host.compute(
            "nonzero", lambda array: [np.flatnonzero(array)], [mask], has_fixed_shapes=False
        )[0]
    if size == 0:
        return View.empty(runtime, int64, (0,))
    group = runtime.tree_group
    span = layout.round_up(layout.ceil_divide(size, _MOST_CHUNKS), group * _RUN)
    chunks = layout.ceil_divide(size, span)
    program = program_for(runtime, kernel_source("compact", group=group, run=_RUN), "nonzero")
    grid, flags = Grid((chunks * group,), (group,)), elementwise.dense(mask)
    counts = View.empty(runtime, int64, (chunks,))
    launch(program, "count_true", grid, (flags, counts), size, span)
    positions = View.empty(runtime, int64, (sum(transfer.read(counts).tolist()),))
    if positions.size:
        launch(program, "compact", grid, (flags, counts, positions), size, span, step)
    return positions


def take_flat(view: View, positions: View) -> View:
    """The elements at positions that are known to be in range, counted in C order."""
    runtime = view.memory.runtime
    result = View.empty(runtime, view.dtype, positions.shape)
    if result.size == 0:
        return result
    if runtime.shares_host_memory:
        host.call(
            "gather", lambda a, at, out: a.take(at, None, out, "clip"), (view, positions, result)
        )
    else:
        first = elementwise.dense(view).restrided((), ())
        elementwise.gather(result, first, positions)
    return result


def keep_last(shifts: View, sizes: Shape, strides: Shape) -> View:
    """Mark all but the last of equal shifts as skipped, so that the last value wins, as in NumPy.

    The shifts are dense, and lead along axes of these sizes and strides.
    """
    if shifts.size <= 1:
        return shifts
    if shifts.size > _MOST_CLAIMS:
        raise ValueError(f"cannot assign through {shifts.size:,} indices: {_MOST_CLAIMS:,} at most")
    runtime = shifts.memory.runtime
    lowest, stop = layout.extent(sizes, strides, 0)
    unit = gcd(*strides) or 1
    claims = View.empty(runtime, int32, ((stop - lowest) // unit + 1,))
    kept = View.empty(runtime, int64, shifts.shape)
    for phase in range(3):
        _launch("keep_last", [shifts, claims, kept], lowest, unit, phase)
    return kept


def count_each(indices: View, counts: View) -> None:
    """Add 1 to an int32 count for each of the dense indices, which are known to be in range."""
    _launch("count_each", [indices, counts])


def _launch(kernel: str, views: list[View], *constants: int) -> None:
    runtime, count = views[0].memory.runtime, views[0].size
    program = program_for(runtime, kernel_source("locate"), "indexing")
    launch(program, kernel, covering(runtime, count), views, count, *constants)
