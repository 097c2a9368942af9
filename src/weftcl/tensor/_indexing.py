"""`x[key]` and `x[key] = value`, by NumPy's rules."""

import operator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np

from weftcl.tensor._dtypes import DType, bool_, int64, uint64
from weftcl.tensor._engine import elementwise, fusion, layout, locate
from weftcl.tensor._engine.expression import Node, Scalar
from weftcl.tensor._engine.layout import Shape
from weftcl.tensor._engine.view import View
from weftcl.tensor._functions.creation import arange, asarray
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._functions.elementwise import minimum, where
from weftcl.tensor._functions.statistics import true_positions
from weftcl.tensor._runtime.runtime import LOCK
from weftcl.tensor._tensor import Tensor, along, together, view_of, wrap

_NUMBERS = (int, float, complex, np.generic)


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


def read(x: Tensor, key: Any) -> Tensor:
    items = _items(x, key)
    selection = _select(view_of(x), items)
    if selection.shifts:
        return gathered(*selection.spread(selection.combined_shifts()))
    # As in NumPy, one element is a value of its own, so that `a[0], a[1] = a[1], a[0]` swaps.
    is_element = not selection.view.shape and all(item is not ... for item in items)
    return wrap(selection.view).clone() if is_element else wrap(selection.view)


def write(x: Tensor, key: Any, value: Any) -> None:
    items = _items(x, key)
    if not isinstance(value, (Tensor, *_NUMBERS)):
        value = asarray(value, dtype=x.dtype, device=x.device)
    if isinstance(value, Tensor):
        fusion.common_runtime(x, value)
    with LOCK:
        mask = items[0] if len(items) == 1 and _is_mask(items[0]) else None
        if mask is not None and mask.shape == x.shape and getattr(value, "ndim", 0) == 0:
            where(mask, asarray(value, dtype=x.dtype, device=x.device), x, out=x)
            return
        selection = _select(view_of(x), items)
        if selection.shifts:
            _write_shifted(selection, value)
            return
        target = selection.view
        fusion.prepare_to_write(target)
        if isinstance(value, Tensor):
            fusion.store(target, _fitted(value, target.shape, target.dtype))
        else:
            fusion.store(target, Scalar(target.dtype, np.asarray(value, target.dtype)[()]))


def scatter(x: Tensor, axis: int, indices: Any, source: Any) -> None:
    axis = layout.as_axis(axis, x.ndim)
    _, indices = together(x, indices)
    others = [other for other in range(x.ndim) if other != axis]
    if indices.ndim != x.ndim or any(indices.shape[each] > x.shape[each] for each in others):
        raise ValueError(
            f"indices of shape {indices.shape} do not fit a tensor of shape {x.shape} "
            f"along axis {axis}"
        )
    _require_integers(indices)
    if isinstance(source, Tensor) and source.ndim == indices.ndim:
        source = source[tuple(map(slice, indices.shape))]
    key = [indices] * x.ndim
    for other in others:
        counter = arange(indices.shape[other], device=x.device)
        key[other] = counter.reshape(-1, *[1] * (x.ndim - other - 1))
    write(x, tuple(key), source)


def take(x: Tensor, indices: Tensor, /, *, axis: int | None = None) -> Tensor:
    """The elements at `indices` along an axis, or in the flattened tensor."""
    x, indices = together(x, indices)
    _require_integers(indices)
    if axis is None:
        return x.reshape(-1)[indices]
    return x[along(layout.as_axis(axis, x.ndim), indices)]


def take_along_axis(x: Tensor, indices: Tensor, /, *, axis: int = -1) -> Tensor:
    """With axis 0, `x[indices[i, j], j]` for each i and j; and likewise for other axes."""
    x, indices = together(x, indices)
    if indices.ndim != x.ndim:
        raise ValueError(f"indices of shape {indices.shape} need as many axes as {x.shape}")
    view, axis = view_of(x), layout.as_axis(axis, x.ndim)
    shape = layout.broadcast_shapes((*x.shape[:axis], 1, *x.shape[axis + 1 :]), indices.shape)
    first = view.restrided((*x.shape[:axis], 1, *x.shape[axis + 1 :]), view.strides)
    strides = list(first.broadcast(shape).strides)
    strides[axis] = 0
    return gathered(view.restrided(shape, strides), view_of(_shifts(view, axis, indices)))


def gathered(source: View, shifts: View) -> Tensor:
    result = View.empty(source.memory.runtime, source.dtype, source.shape)
    elementwise.gather(result, source, shifts)
    return wrap(result)


def _write_shifted(selection: _Selection, value: Any) -> None:
    view, shifts = selection.view, selection.combined_shifts()
    sizes, strides = selection.taken_sizes, selection.taken_strides
    reached = view.restrided(view.shape + sizes, view.strides + strides)
    fusion.prepare_to_write(reached)
    values = asarray(value, dtype=view.dtype, device=view.memory.runtime.device)
    if selection.may_repeat and values.size > 1:
        shifts = locate.keep_last(shifts, sizes, strides)
    target, shifts = selection.spread(shifts)
    if view_of(values).may_overlap(reached):
        values = values.clone()
    source = _fitted(values, target.shape, target.dtype)
    assert isinstance(source, View)
    elementwise.scatter(target, source, shifts)


def _fitted(value: Tensor, shape: Shape, dtype: DType) -> View | Node:
    """The value of the right side of an assignment, checked against the left side."""
    extra = value.ndim - len(shape)
    fitting = value[(0,) * extra + (...,)] if set(value.shape[: max(extra, 0)]) == {1} else value
    if not layout.broadcasts_to(fitting.shape, shape):
        raise ValueError(f"could not broadcast a value of shape {value.shape} into shape {shape}")
    if value.dtype.kind == "c" and dtype.kind not in "bc":
        raise TypeError(f"cannot assign {value.dtype} to {dtype}: take real() or abs() first")
    return fusion.consume(fitting)


def _items(x: Tensor, key: Any) -> list[Any]:
    """The key's parts, each None, an ellipsis, a slice, an int or a tensor."""
    return [_item(x, item) for item in (key if isinstance(key, tuple) else (key,))]


def _item(x: Tensor, item: Any) -> Any:
    if item is None or item is ... or type(item) in (slice, int):
        return item
    if isinstance(item, Tensor | np.ndarray | np.bool | bool | list | tuple | range):
        is_empty_list = isinstance(item, list | tuple | range) and np.size(item) == 0
        indices = together(x, np.asarray(item, int64) if is_empty_list else item)[1]
        if indices.dtype != bool_:
            _require_integers(indices)
        return indices
    if not hasattr(item, "__index__"):
        raise IndexError(
            f"only integers, slices, `...`, None and integer or boolean tensors are valid "
            f"indices, not {item!r}"
        )
    return operator.index(item)


def _is_mask(item: Any) -> bool:
    return isinstance(item, Tensor) and item.dtype == bool_


def _require_integers(indices: Tensor) -> None:
    if indices.dtype.kind not in "iu":
        raise IndexError(f"indices must be integers, not {indices.dtype}")


def _axes_taken(item: Any) -> int:
    if item is None or item is ...:
        return 0
    return int(item.ndim) if _is_mask(item) else 1


def _select(view: View, items: list[Any]) -> _Selection:
    taken = sum(map(_axes_taken, items))
    if taken > len(view.shape):
        raise IndexError(f"too many indices: {taken} for a tensor of shape {view.shape}")
    if sum(item is ... for item in items) > 1:
        raise IndexError("an index can have only one ellipsis")
    selection = _Selection(view)
    shape: list[int] = []
    strides: list[int] = []
    places = {}  # in the result, of each integer and tensor, by its position in the key
    axis = shift = 0
    for position, item in enumerate(items):
        stop = axis + (len(view.shape) - taken if item is ... else _axes_taken(item))
        if item is None:
            shape.append(1)
            strides.append(0)
        elif item is ...:
            shape += view.shape[axis:stop]
            strides += view.strides[axis:stop]
        elif isinstance(item, slice):
            chosen = range(view.shape[axis])[item]
            shape.append(len(chosen))
            strides.append(view.strides[axis] * (chosen.step if len(chosen) > 1 else 1))
            shift += view.strides[axis] * chosen.start if chosen else 0
        elif isinstance(item, int):
            _check_index(item, axis, view.shape[axis])
            shift += item % view.shape[axis] * view.strides[axis]
            places[position] = len(shape)
        else:
            find = _mask_shifts if _is_mask(item) else _shifts
            selection.shifts.append(find(view, axis, item))
            selection.taken_sizes += view.shape[axis:stop]
            selection.taken_strides += view.strides[axis:stop]
            selection.may_repeat |= not _is_mask(item)
            places[position] = len(shape)
        axis = stop
    selection.view = view.restrided(
        (*shape, *view.shape[axis:]), (*strides, *view.strides[axis:]), shift
    )
    if places and max(places) - min(places) == len(places) - 1:  # else their axes go first
        selection.place = places[min(places)]
    return selection


def _check_index(index: int, axis: int, size: int) -> None:
    if not -size <= index < size:
        raise IndexError(f"index {index} is out of bounds for axis {axis} with size {size}")


def _shifts(view: View, axis: int, indices: Tensor) -> Tensor:
    _require_integers(indices)
    size = view.shape[axis]
    signed = minimum(indices, size) if indices.dtype == uint64 else indices
    dense = astype(signed, int64, copy=False).contiguous()
    shifts = locate.shifts_of(view_of(dense), size, view.strides[axis])
    if shifts is None:
        values = indices.numpy()
        _check_index(int(values[(values < -size) | (values >= size)][0]), axis, size)
    assert shifts is not None
    return wrap(shifts)


def _mask_shifts(view: View, axis: int, mask: Tensor) -> Tensor:
    covered = slice(axis, axis + mask.ndim)
    if any(size not in (0, own) for size, own in zip(mask.shape, view.shape[covered], strict=True)):
        raise IndexError(
            f"a boolean index of shape {mask.shape} does not match the sizes "
            f"{view.shape[covered]} from axis {axis} of the tensor"
        )
    rest = true_positions(mask)
    outermost, *inner = layout.merge_axes(mask.shape, [view.strides[covered]]) or [(1, (0,))]
    terms = []
    for size, (stride,) in reversed(inner):
        terms.append(rest % size * stride)
        rest = rest // size
    (stride,) = outermost[1]
    return sum(terms, rest if stride == 1 else rest * stride)
