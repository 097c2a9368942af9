"""Index tensors and masks on a device with memory of its own: as shifts, for kernels to follow.

Call these with LOCK held.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import int64, uint64
from weftcl.tensor._engine import elementwise, host, locate, writes
from weftcl.tensor._engine.fusion import copy_of
from weftcl.tensor._engine.rewriting import positions
from weftcl.tensor._engine.sort import add_runs, sort_rows
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._functions.keys import axes_left, axes_taken, check_index, is_mask, sliced
from weftcl.tensor._layout import Shape
from weftcl.tensor._runtime.view import View
from weftcl.tensor._tensor import Tensor, view_of, wrap


@dataclass
class _Selection:
    """What a key selects: a view, and shifts along the axes that index tensors took from it."""

    view: View
    shifts: list[Tensor] = field(default_factory=list)
    taken_sizes: Shape = ()
    taken_strides: Shape = ()
    place: int = 0  # where the axes of the index tensors go among the view's
    may_repeat: bool = False

    def combined_shifts(self) -> View:
        shapes = [each.shape for each in self.shifts]
        try:
            layout.broadcast_shapes(*shapes)
        except ValueError:
            listed = " ".join(map(str, shapes))
            raise IndexError(
                f"index tensors of shapes {listed} do not broadcast together"
            ) from None
        return view_of(reduce(operator.add, self.shifts))

    def spread(self, shifts: View) -> tuple[View, View]:
        """The view and the shifts, both with the axes of the whole selection."""
        shape, strides, place = self.view.shape, self.view.strides, self.place
        after = len(shape) - place
        whole = self.view.restrided(
            shape[:place] + shifts.shape + shape[place:],
            strides[:place] + (0,) * len(shifts.shape) + strides[place:],
        )
        return whole, shifts.restrided(shifts.shape + (1,) * after, shifts.strides + (0,) * after)


def read(view: View, items: Sequence[Any]) -> Tensor:
    selection = _select(view, items)
    return gathered(*selection.spread(selection.combined_shifts()))


def read_along(view: View, indices: Tensor, axis: int, *, is_checked: bool = False) -> Tensor:
    """`take_along_axis`. Indices that are known to be in range need no wait."""
    first = view.narrowed(axis, 0, 1)
    shape = layout.broadcast_shapes(first.shape, indices.shape)
    strides = layout.replaced(first.broadcast(shape).strides, axis, 0)
    shifts = indices * view.strides[axis] if is_checked else _shifts(view, axis, indices)
    return gathered(view.restrided(shape, strides), view_of(shifts))


def write(view: View, items: Sequence[Any], values: Tensor) -> None:
    selection = _select(view, items)
    shifts = selection.combined_shifts()
    if selection.may_repeat and values.size > 1:
        shifts = locate.keep_last(shifts, selection.taken_sizes, selection.taken_strides)
    target, shifts = selection.spread(shifts)
    source = view_of(fitted(values, target.shape))
    writes.prepare_to_write(view)
    elementwise.scatter(
        target, elementwise.copied(source) if source.may_overlap(view) else source, shifts
    )


def add(view: View, items: Sequence[Any], values: Tensor) -> None:
    """Like `write`, but every value is added to its element."""
    runtime, selection = view.memory.runtime, _select(view, items)
    target, shifts = selection.spread(selection.combined_shifts())
    source = view_of(fitted(values, target.shape)).broadcast(target.shape)
    if target.size == 0:
        return
    within = positions(runtime, (1,), 0).restrided(target.shape, target.strides)
    total = (wrap(copy_of(within, target.shape), runtime) + wrap(shifts)).reshape(-1)
    flat = elementwise.dense(view_of(total))
    operands = flat, sort_rows(flat, is_indexed=True), elementwise.copied(source)
    writes.prepare_to_write(view)
    add_runs(target, *operands)


def gathered(source: View, shifts: View) -> Tensor:
    result = View.empty(source.memory.runtime, source.dtype, source.shape)
    elementwise.gather(result, source, shifts)
    return wrap(result)


def fitted(value: Tensor, shape: Shape) -> Tensor:
    """The right side of an assignment, checked against the left side."""
    if value.shape == shape:
        return value
    extra = value.ndim - len(shape)
    fitting = value[(0,) * extra + (...,)] if set(value.shape[: max(extra, 0)]) == {1} else value
    if not layout.broadcasts_to(fitting.shape, shape):
        raise ValueError(f"could not broadcast a value of shape {value.shape} into shape {shape}")
    return fitting


def _select(view: View, items: Sequence[Any]) -> _Selection:
    left = axes_left(items, len(view.shape))
    selection = _Selection(view)
    basic: list[Any] = []  # the key, with index 0 in place of each tensor
    places = {}  # in the result, of each integer and tensor, by its position in the key
    axis = kept = 0
    sizes = list(view.shape)
    for position, item in enumerate(items):
        stop = axis + (left if item is ... else axes_taken(item))
        if isinstance(item, Tensor):
            selection.shifts.append((_mask_shifts if is_mask(item) else _shifts)(view, axis, item))
            selection.taken_sizes += view.shape[axis:stop]
            selection.taken_strides += view.strides[axis:stop]
            selection.may_repeat |= not is_mask(item)
            sizes[axis:stop] = [1] * (stop - axis)  # such an axis may be empty
            basic += [0] * (stop - axis)
        else:
            basic.append(item)
        if isinstance(item, Tensor | int):
            places[position] = kept
        else:
            kept += 1 if item is None else stop - axis
        axis = stop
    selection.view = sliced(view.restrided(sizes, view.strides), basic)
    if places and max(places) - min(places) == len(places) - 1:  # else their axes go first
        selection.place = places[min(places)]
    return selection


def _shifts(view: View, axis: int, indices: Tensor) -> Tensor:
    size = view.shape[axis]
    is_unsigned = indices.dtype == uint64  # As int64, its largest values are negative.
    dense = view_of(astype(indices, int64, copy=False).contiguous())
    shifts, outlier = locate.shifts_of(dense, 0 if is_unsigned else -size, size, view.strides[axis])

    def check(found: Any) -> None:
        if found[0]:
            check_index(int(found[1]) % 2**64 if is_unsigned else int(found[1]), axis, size)

    host.attempt("check indices", check, outlier)
    return wrap(shifts)


def _mask_shifts(view: View, axis: int, mask: Tensor) -> Tensor:
    covered = slice(axis, axis + mask.ndim)
    if any(size not in (0, own) for size, own in zip(mask.shape, view.shape[covered], strict=True)):
        raise IndexError(
            f"a boolean index of shape {mask.shape} does not match the sizes "
            f"{view.shape[covered]} from axis {axis} of the tensor"
        )
    outermost, *inner = layout.merge_axes(mask.shape, [view.strides[covered]]) or [(1, (0,))]
    (step,) = outermost[1]
    if not inner:
        return wrap(locate.true_positions(view_of(mask), step))
    rest, terms = wrap(locate.true_positions(view_of(mask))), []
    for size, (stride,) in reversed(inner):
        terms.append(rest % size * stride)
        rest = rest // size
    return sum(terms, rest * step)
