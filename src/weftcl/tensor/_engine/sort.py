"""Sorting and searching by kernels. Every dtype arrives as dense uint64 keys."""

from weftcl.tensor._dtypes import C_TYPES, int64, uint64
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._layout import ceil_divide
from weftcl.tensor._runtime.launch import covering, launch
from weftcl.tensor._runtime.program import Program, program_for
from weftcl.tensor._runtime.runtime import Runtime
from weftcl.tensor._runtime.view import View

_RUN = 64  # keys that are sorted by counting
_MERGED = 4  # results for each work-item of a merge


def order_of(keys: View) -> View:
    """The indices that sort the last axis, stably."""
    runtime = keys.memory.runtime

    def fresh() -> tuple[View, View]:
        return View.empty(runtime, uint64, keys.shape), View.empty(runtime, int64, keys.shape)

    runs, order = fresh()
    if keys.size == 0:
        return order
    length = keys.shape[-1]
    rows = keys.size // length
    program = _program(runtime)
    launch(program, "sort_runs", covering(runtime, length, rows), (keys, runs, order), length, rows)
    grid, width = covering(runtime, ceil_divide(length, _MERGED), rows), _RUN
    while width < length:
        merged = fresh()
        launch(program, "merge_runs", grid, (runs, order, *merged), length, rows, width)
        (runs, order), width = merged, 2 * width
    return order


def places_of(keys: View, ordered: View, after_equals: bool) -> View:
    """Where each key would go among `ordered`."""
    runtime = keys.memory.runtime
    places = View.empty(runtime, int64, keys.shape)
    if keys.size:
        grid, views = covering(runtime, keys.size), (ordered, keys, places)
        launch(_program(runtime), "search", grid, views, ordered.size, keys.size, after_equals)
    return places


def add_runs(target: View, shifts: View, order: View, values: View) -> None:
    """Add dense values to the elements `shifts` past the target's first, in the order given.

    `order` sorts the shifts stably, so one work-item adds all the values for one element.
    """
    runtime = target.memory.runtime
    source = kernel_source("add_runs", T=C_TYPES[target.dtype])
    grid, views = covering(runtime, shifts.size), (shifts, order, values, target)
    launch(program_for(runtime, source, "add at"), "add_runs", grid, views, shifts.size)


def _program(runtime: Runtime) -> Program:
    return program_for(runtime, kernel_source("sort", run=_RUN, merged=_MERGED), "sort")
