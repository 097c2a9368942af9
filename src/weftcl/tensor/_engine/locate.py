"""From indices and masks to the shifts that a gather or a scatter takes. Call with LOCK held."""

from math import gcd

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import int32, int64, uint8
from weftcl.tensor._engine import elementwise, host
from weftcl.tensor._engine.expression import Scalar
from weftcl.tensor._engine.loops import conversion
from weftcl.tensor._engine.scan import scan
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._layout import Shape
from weftcl.tensor._runtime.launch import covering, launch
from weftcl.tensor._runtime.program import program_for
from weftcl.tensor._runtime.view import View

_MOST_CLAIMS = 2**31 - 1


def shifts_of(indices: View, size: int, stride: int) -> View | None:
    """For dense int64 indices into an axis. None if one is out of range, which takes a wait."""
    runtime = indices.memory.runtime
    shifts = View.empty(runtime, int64, indices.shape)
    if shifts.size == 0:
        return shifts
    out_of_range = View.empty(runtime, uint8, ())
    elementwise.fill(out_of_range, Scalar(uint8, 0))
    _launch("locate", [indices, shifts, out_of_range], size, stride)
    return None if host.download(out_of_range) else shifts


def true_positions(mask: View) -> View:
    """Where a boolean view is true, counted in C order."""
    runtime = mask.memory.runtime
    if runtime.shares_host_memory:
        return host.compute(
            "nonzero", lambda array: [np.flatnonzero(array)], [mask], has_fixed_shapes=False
        )[0]
    counts = View.empty(runtime, int64, mask.shape)
    elementwise.apply(conversion(mask.dtype, int64), [mask], counts)
    totals = scan("sum", counts.restrided((mask.size,), (1,)), 0)
    count = int(host.download(totals.restrided((), (), mask.size - 1))) if mask.size else 0
    positions = View.empty(runtime, int64, (count,))
    if count:
        _launch("compact", [totals, positions])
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
