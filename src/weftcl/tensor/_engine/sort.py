"""Sorting and searching. Every dtype arrives as uint64 keys, dense and at offset 0."""

from weftcl.tensor._dtypes import int64, uint64
from weftcl.tensor._engine.view import View
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._runtime.program import Program, build, ceil_divide, covering
from weftcl.tensor._runtime.runtime import Runtime

_RUN = 32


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
    program["sort_runs"](
        covering(runtime, length, rows), [keys.memory, runs.memory, order.memory, length, rows]
    )
    width = _RUN
    while width < length:
        merged, merged_order = fresh()
        program["merge_runs"](
            covering(runtime, ceil_divide(length, _RUN), rows),
            [runs.memory, order.memory, merged.memory, merged_order.memory, length, rows, width],
        )
        runs, order, width = merged, merged_order, 2 * width
    return order


def places_of(keys: View, ordered: View, after_equals: bool) -> View:
    """Where each key would go among `ordered`."""
    runtime = keys.memory.runtime
    places = View.empty(runtime, int64, keys.shape)
    if keys.size:
        _program(runtime)["search"](
            covering(runtime, keys.size),
            [ordered.memory, ordered.size, keys.memory, keys.size, after_equals, places.memory],
        )
    return places


def _program(runtime: Runtime) -> Program:
    return build(runtime, kernel_source("sort", run=_RUN), "sort")
