"""Rearranging tensors. Where strides can express the result, it is a view."""

import operator
from collections.abc import Sequence
from math import prod
from typing import Any

from weftcl.tensor import _layout as layout
from weftcl.tensor._layout import Axes, Shape
from weftcl.tensor._runtime.view import View
from weftcl.tensor._tensor import (
    Tensor,
    along,
    as_tensor,
    holding,
    layout_of,
    relaid,
    together,
    view_of,
    viewable,
    wrap,
)


def broadcast_shapes(*shapes: Any) -> Shape:
    """The shape that operands of these shapes broadcast to."""
    return layout.broadcast_shapes(*map(layout.as_shape, shapes))


def broadcast_to(x: Tensor, /, shape: Sequence[int]) -> Tensor:
    """A view that repeats `x` to fill `shape`. Its repeated elements cannot be written."""
    x, sizes = as_tensor(x), layout.as_shape(shape)
    if not layout.broadcasts_to(x.shape, sizes):
        raise ValueError(f"cannot broadcast a tensor of shape {x.shape} to shape {sizes}")
    return relaid(x, lambda view: view.broadcast(sizes))


def broadcast_arrays(*arrays: Tensor) -> tuple[Tensor, ...]:
    """Views of the tensors, all in their common shape."""
    tensors = together(*arrays)
    shape = layout.broadcast_shapes(*(each.shape for each in tensors))
    return tuple(broadcast_to(each, shape) for each in tensors)


def permute_dims(x: Tensor, /, axes: Sequence[int] | None = None) -> Tensor:
    """A view with the axes in this order, or by default reversed."""
    x = as_tensor(x)
    order = range(x.ndim)[::-1] if axes is None else layout.as_axes(axes, x.ndim)
    if len(order) != x.ndim:
        raise ValueError(f"axes {order} do not match a tensor of shape {x.shape}")
    if (array := viewable(x)) is not None:
        return holding(array.transpose(order), x, x._anchor)
    return wrap(layout_of(x).permuted(order), x._runtime)


transpose = permute_dims


def reversed_axes(x: Tensor) -> Tensor:
    """A view with the axes in reverse order."""
    if (array := viewable(x)) is not None:
        return holding(array.T, x, x._anchor)
    return x if x._is_scalar else permute_dims(x)


def moveaxis(x: Tensor, source: Axes, destination: Axes, /) -> Tensor:
    """A view with some axes in new places, and the others in their old order."""
    x = as_tensor(x)
    moved, places = layout.as_axes(source, x.ndim), layout.as_axes(destination, x.ndim)
    if len(moved) != len(places):
        raise ValueError(f"cannot move the axes {source} to the places {destination}")
    order = [axis for axis in range(x.ndim) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return permute_dims(x, order)


def rollaxis(x: Tensor, /, axis: int, start: int = 0) -> Tensor:
    """A view with an axis moved to lie before the axis `start`."""
    x = as_tensor(x)
    axis, start = layout.as_axis(axis, x.ndim), start + x.ndim * (start < 0)
    return moveaxis(x, axis, start - (axis < start))


def swapaxes(x: Tensor, /, axis1: int, axis2: int) -> Tensor:
    """A view with two axes exchanged."""
    x = as_tensor(x)
    order = list(range(x.ndim))
    first, second = layout.as_axis(axis1, x.ndim), layout.as_axis(axis2, x.ndim)
    order[first], order[second] = second, first
    return wrap(layout_of(x).permuted(order), x._runtime)


def matrix_transpose(x: Tensor, /) -> Tensor:
    """A view with the last two axes exchanged."""
    x = as_tensor(x)
    if x.ndim < 2:
        raise ValueError(f"a tensor of shape {x.shape} holds no matrix to transpose")
    return swapaxes(x, -1, -2)


def expand_dims(x: Tensor, /, axis: int | Sequence[int] = 0) -> Tensor:
    """A view with new axes of size 1."""
    x, added = as_tensor(x), layout.as_integers(axis)
    ndim = x.ndim + len(added)
    new = layout.as_axes(added, ndim)
    return x[(*(None if each in new else slice(None) for each in range(ndim)), ...)]


def squeeze(x: Tensor, /, axis: Axes = None) -> Tensor:
    """A view without these axes of size 1, or with None without any."""
    x = as_tensor(x)
    ones = [each for each, size in enumerate(x.shape) if size == 1]
    dropped = ones if axis is None else layout.as_axes(axis, x.ndim)
    if not set(dropped) <= set(ones):
        raise ValueError(f"cannot squeeze axis {axis} out of shape {x.shape}: its size is not 1")
    return relaid(x, lambda view: view.permuted([a for a in range(x.ndim) if a not in dropped]))


def flip(x: Tensor, /, axis: Axes = None) -> Tensor:
    """A view in reverse order along these axes."""
    x = as_tensor(x)
    if axis is None and x.ndim == 1:
        return x[::-1]
    flipped = layout.as_axes(axis, x.ndim)
    return x[(*(slice(None, None, -1 if each in flipped else 1) for each in range(x.ndim)), ...)]


def flipud(x: Tensor, /) -> Tensor:
    """`flip` along axis 0."""
    return flip(x, 0)


def fliplr(x: Tensor, /) -> Tensor:
    """`flip` along axis 1."""
    return flip(x, 1)


def rot90(x: Tensor, /, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Tensor:
    """A view turned `k` quarters, from the first of two axes towards the second."""
    x = as_tensor(x)
    first, second = layout.as_axes(axes, x.ndim)
    turned = flip(x, [(), (second,), (first, second), (first,)][k % 4])
    return swapaxes(turned, first, second) if k % 2 else turned


def reshape(x: Tensor, /, shape: Any, order: str = "C", *, copy: bool | None = None) -> Tensor:
    """The same elements in another shape, in which one size may be -1."""
    x, asked = as_tensor(x), layout.as_integers(shape)
    if order != "C" and not (order in ("A", "K") and x.is_contiguous()):
        if order != "F":
            raise ValueError(f"order must be 'C' or 'F', not {order!r}")
        return transpose(reshape(transpose(x), asked[::-1], copy=copy))
    array = None if copy or len(asked) > layout.MOST_DIMENSIONS else viewable(x)
    if array is not None and array.flags.c_contiguous and (not asked or min(asked) >= -1):
        try:
            return holding(array.reshape(asked), x, x._anchor)
        except ValueError:  # It is raised below, in our own words.
            pass
    view = layout_of(x)
    known = prod(size for size in asked if size != -1)
    sizes = tuple(view.size // known if size == -1 and known else size for size in asked)
    if asked.count(-1) > 1 or min(sizes, default=0) < 0 or prod(sizes) != view.size:
        raise ValueError(f"cannot reshape a tensor of shape {view.shape} into shape {asked}")
    strides = None if copy else layout.reshaped_strides(view.shape, view.strides, sizes)
    if strides is not None:
        return wrap(view.restrided(sizes, strides), x._runtime)
    if copy is False:
        raise ValueError(
            f"shape {view.shape} with strides {view.strides} cannot become {sizes} without a copy"
        )
    return reshape(x.clone(), sizes)


def ravel(x: Tensor, /, order: str = "C") -> Tensor:
    """The elements as a dense vector, which is a view if they are dense already."""
    return reshape(x, -1, order).contiguous()


def atleast_1d(*arrays: Any) -> Any:
    """Each as a tensor with at least one dimension."""
    return _each_with(arrays, [(None,)])


def atleast_2d(*arrays: Any) -> Any:
    """Each as a tensor with at least two dimensions."""
    return _each_with(arrays, [(None, None), (None,)])


def atleast_3d(*arrays: Any) -> Any:
    """Each as a tensor with at least three dimensions."""
    return _each_with(arrays, [(None, None, None), (None, ..., None), (..., None)])


def _each_with(arrays: Sequence[Any], keys: list[tuple[Any, ...]]) -> Any:
    tensors = [x[keys[x.ndim]] if x.ndim < len(keys) else x for x in together(*arrays)]
    return tensors[0] if len(tensors) == 1 else tuple(tensors)


def unstack(x: Tensor, /, *, axis: int = 0) -> tuple[Tensor, ...]:
    """A view for each index along `axis`."""
    x = as_tensor(x)
    axis = layout.as_axis(axis, x.ndim)
    return tuple(x[along(axis, index)] for index in range(x.shape[axis]))


def diagonal(x: Tensor, /, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """A view of the diagonal `offset` places above the main one, as a new last axis."""
    x, offset = as_tensor(x), operator.index(offset)
    if x.ndim == 2 and (offset, axis1, axis2) == (0, 0, 1) and (array := viewable(x)) is not None:
        line = array.diagonal()
        line.flags.writeable = array.flags.writeable
        return holding(line, x, x._anchor)
    view = layout_of(
        moveaxis(x, (axis1, axis2), (-2, -1))[..., max(-offset, 0) :, max(offset, 0) :]
    )
    shape, strides = (*view.shape[:-2], min(view.shape[-2:])), view.strides
    return wrap(view.restrided(shape, (*strides[:-2], strides[-2] + strides[-1])), x._runtime)


def unfold(x: Tensor, /, axis: int, size: int, step: int) -> Tensor:
    """Windows of `size` elements, `step` apart along `axis`, as a new last axis."""
    view, axis = layout_of(x), layout.as_axis(axis, x.ndim)
    size, step = operator.index(size), operator.index(step)
    if not 0 <= size <= view.shape[axis] or step < 1:
        raise ValueError(
            f"cannot take windows of size {size} with step {step} "
            f"along an axis of size {view.shape[axis]}"
        )
    shape, strides = [*view.shape, size], [*view.strides, view.strides[axis]]
    shape[axis] = (shape[axis] - size) // step + 1
    strides[axis] *= step if shape[axis] > 1 else 1
    return wrap(view.restrided(shape, strides), x._runtime)


def sliding_window_view(x: Tensor, /, window_shape: Any, axis: Axes = None) -> Tensor:
    """A view of every window of this shape, whose axes come last."""
    x, sizes = as_tensor(x), layout.as_shape(window_shape)
    given = range(x.ndim) if axis is None else layout.as_integers(axis)
    axes = [layout.as_axis(each, x.ndim) for each in given]
    if len(axes) != len(sizes):
        raise ValueError(f"a window of shape {sizes} does not match the axes {tuple(axes)}")
    for each, size in zip(axes, sizes, strict=True):
        x = unfold(x, each, size, 1)
    return x


def as_strided(
    x: Tensor, /, shape: Any = None, strides: Any = None, *, writeable: bool = True
) -> Tensor:
    """A view with these strides in bytes. It must stay inside the storage."""
    x = as_tensor(x)
    view = view_of(x.clone() if x._is_scalar else x)
    sizes = view.shape if shape is None else layout.as_shape(shape)
    steps = view.strides if shape is None else layout.dense_strides(sizes)
    if strides is not None:
        given = layout.as_integers(strides)
        if len(given) != len(sizes) or any(each % x.itemsize for each in given):
            raise ValueError(f"the strides {given} do not fit shape {sizes} and {x.dtype}")
        steps = tuple(each // x.itemsize for each in given)
    result = view.restrided(sizes, steps)
    result.check_bounds()
    x._runtime.refuse_replay("it uses a tensor's storage")
    return wrap(result)


def reinterpreted(x: Tensor, /, dtype: Any = None) -> Tensor:
    """A view of the same bytes as another dtype. One of another size changes the last axis."""
    wanted = x.dtype if dtype is None else x._runtime.checked_dtype(dtype)
    view = view_of(x.clone() if x._is_scalar else x)
    old, new = x.itemsize, wanted.itemsize
    if old == new:
        return wrap(View(view.memory, wanted, view.shape, view.strides, view.offset))
    x._runtime.refuse_replay("it views a tensor as a dtype of another size")
    if not view.shape or (view.shape[-1] > 1 and view.strides[-1] != 1):
        raise ValueError(f"to view {x.dtype} as {wanted}, the last axis must be contiguous")
    counts = (view.offset, view.shape[-1], *view.strides[:-1])
    if any(each * old % new for each in counts) or (view.memory.is_borrowed and new > old):
        raise ValueError(f"the rows of this {x.dtype} tensor are not aligned for {wanted}")
    offset, length, *strides = (each * old // new for each in counts)
    return wrap(View(view.memory, wanted, (*view.shape[:-1], length), (*strides, 1), offset))
