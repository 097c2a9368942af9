"""Sorting and searching by kernels, in dense views of real numbers other than float16."""

from weftcl.tensor._dtypes import C_TYPES, int64
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._layout import ceil_divide
from weftcl.tensor._runtime.launch import Grid, covering, launch
from weftcl.tensor._runtime.program import Program, program_for
from weftcl.tensor._runtime.view import View

_SHORT = 64  # elements of a row that is sorted by counting
_RUN = 9  # elements for each work-item, which keeps a tile within 32 KiB of local memory


def sort_rows(keys: View, *, is_indexed: bool) -> View:
    """The last axis sorted stably, or else the indices that would sort it."""
    runtime = keys.memory.runtime

    def fresh() -> tuple[View, View]:
        values = View.empty(runtime, keys.dtype, keys.shape)
        return values, View.empty(runtime, int64, keys.shape) if is_indexed else values

    runs = fresh()
    if keys.size == 0:
        return runs[1]
    length, group = keys.shape[-1], runtime.tree_group
    rows, program = keys.size // length, _program(keys, is_indexed)
    if length <= _SHORT:
        launch(program, "sort_short", covering(runtime, length, rows), (keys, *runs), length, rows)
        return runs[1]
    tiles, team = ceil_divide(length, group * _RUN), 1
    group = min(group, max(32, 1 << (ceil_divide(length, _RUN) - 1).bit_length()))
    grid = Grid((rows * tiles * group,), (group,))
    launch(program, "sort_tiles", grid, (keys, *runs), length, tiles)
    spare = fresh() if tiles > 1 else runs
    while team < tiles:
        launch(program, "merge_runs", grid, (*runs, *spare), length, tiles, team)
        runs, spare, team = spare, runs, 2 * team
    return runs[1]


def places_of(keys: View, ordered: View, after_equals: bool) -> View:
    """Where each key would go among `ordered`."""
    runtime = keys.memory.runtime
    places = View.empty(runtime, int64, keys.shape)
    if keys.size:
        grid, views = covering(runtime, keys.size), (ordered, keys, places)
        launch(_program(keys, False), "search", grid, views, ordered.size, keys.size, after_equals)
    return places


def add_runs(target: View, shifts: View, order: View, values: View) -> None:
    """Add dense values to the elements `shifts` past the target's first, in the order given.

    `order` sorts the shifts stably, so one work-item adds all the values for one element.
    """
    runtime = target.memory.runtime
    source = kernel_source("add_runs", T=C_TYPES[target.dtype])
    grid, views = covering(runtime, shifts.size), (shifts, order, values, target)
    launch(program_for(runtime, source, "add at"), "add_runs", grid, views, shifts.size)


def _program(keys: View, is_indexed: bool) -> Program:
    runtime = keys.memory.runtime
    sizes = {"run": _RUN, "group": runtime.tree_group}
    source = kernel_source("sort", T=C_TYPES[keys.dtype], indexed=int(is_indexed), **sizes)
    return program_for(runtime, source, "sort")
