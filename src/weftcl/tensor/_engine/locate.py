"""From indices and masks to the shifts that a gather or a scatter takes."""

from math import gcd

from weftcl.tensor._dtypes import int32, int64
from weftcl.tensor._engine import host, layout
from weftcl.tensor._engine.layout import Shape
from weftcl.tensor._engine.view import View
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._runtime.memory import Memory
from weftcl.tensor._runtime.program import Argument, build, covering

_MOST_CLAIMS = 2**31 - 1


def shifts_of(indices: View, size: int, stride: int) -> View | None:
    """For dense int64 indices into an axis. None if one is out of range, which takes a wait."""
    runtime = indices.memory.runtime
    shifts = View.empty(runtime, int64, indices.shape)
    if shifts.size == 0:
        return shifts
    out_of_range = Memory(runtime, 1)
    out_of_range.fill(0, 1, b"\0")
    given: list[Argument] = [indices.memory, indices.offset, indices.size, size, stride]
    _launch("locate", indices, [*given, shifts.memory, out_of_range])
    return None if out_of_range.read(0, 1)[0] else shifts


def positions_of(totals: View) -> View:
    """Where a mask is true, from the running count of its true elements."""
    count = int(host.download(totals.restrided((), (), totals.size - 1))) if totals.size else 0
    positions = View.empty(totals.memory.runtime, int64, (count,))
    if count:
        _launch("compact", totals, [totals.memory, totals.size, positions.memory])
    return positions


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
    given: list[Argument] = [shifts.memory, shifts.size, lowest, unit, claims.memory, kept.memory]
    for phase in range(3):
        _launch("keep_last", shifts, [*given, phase])
    return kept


def _launch(kernel: str, over: View, arguments: list[Argument]) -> None:
    runtime = over.memory.runtime
    program = build(runtime, kernel_source("locate"), "indexing")
    program[kernel](covering(runtime, over.size), arguments)
