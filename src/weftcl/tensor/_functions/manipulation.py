"""Rearranging tensors. Where strides can express the result, it is a view."""

from collections.abc import Sequence
from math import prod

from weftcl.tensor._engine import layout
from weftcl.tensor._engine.layout import Axes
from weftcl.tensor._functions.creation import empty
from weftcl.tensor._functions.data_types import result_type
from weftcl.tensor._tensor import Tensor, along, as_tensor, together, view_of, wrap


def broadcast_to(x: Tensor, /, shape: Sequence[int]) -> Tensor:
    """A view that repeats `x` to fill `shape`. Its repeated elements cannot be written."""
    view, sizes = view_of(x), layout.as_shape(shape)
    if not layout.broadcasts_to(view.shape, sizes):
        raise ValueError(f"cannot broadcast a tensor of shape {view.shape} to shape {sizes}")
    return wrap(view.broadcast(sizes))


def broadcast_arrays(*arrays: Tensor) -> tuple[Tensor, ...]:
    """Views of the tensors, all in their common shape."""
    tensors = together(*arrays)
    shape = layout.broadcast_shapes(*(each.shape for each in tensors))
    return tuple(broadcast_to(each, shape) for each in tensors)


def permute_dims(x: Tensor, /, axes: Sequence[int]) -> Tensor:
    """A view with the axes in this order."""
    view = view_of(x)
    order = layout.as_axes(axes, len(view.shape))
    if len(order) != len(view.shape):
        raise ValueError(f"axes {order} do not match a tensor of shape {view.shape}")
    return wrap(view.permuted(order))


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


def matrix_transpose(x: Tensor, /) -> Tensor:
    """A view with the last two axes exchanged."""
    x = as_tensor(x)
    if x.ndim < 2:
        raise ValueError(f"a tensor of shape {x.shape} holds no matrix to transpose")
    return moveaxis(x, -1, -2)


def expand_dims(x: Tensor, /, axis: int | Sequence[int] = 0) -> Tensor:
    """A view with new axes of size 1."""
    x, added = as_tensor(x), layout.as_integers(axis)
    ndim = x.ndim + len(added)
    new = layout.as_axes(added, ndim)
    return x[(*(None if each in new else slice(None) for each in range(ndim)), ...)]


def squeeze(x: Tensor, /, axis: Axes) -> Tensor:
    """A view without these axes of size 1, or with None without any."""
    view = view_of(x)
    ones = [each for each, size in enumerate(view.shape) if size == 1]
    dropped = ones if axis is None else layout.as_axes(axis, len(view.shape))
    if not set(dropped) <= set(ones):
        raise ValueError(f"cannot squeeze axis {axis} out of shape {view.shape}: its size is not 1")
    return wrap(view.permuted([each for each in range(len(view.shape)) if each not in dropped]))


def flip(x: Tensor, /, *, axis: Axes = None) -> Tensor:
    """A view in reverse order along these axes."""
    x = as_tensor(x)
    flipped = layout.as_axes(axis, x.ndim)
    return x[(*(slice(None, None, -1 if each in flipped else 1) for each in range(x.ndim)), ...)]


def reshape(x: Tensor, /, shape: Sequence[int], *, copy: bool | None = None) -> Tensor:
    """The same elements in C order in another shape, in which one size may be -1."""
    view, asked = view_of(x), layout.as_integers(shape)
    known = prod(size for size in asked if size != -1)
    sizes = tuple(view.size // known if size == -1 and known else size for size in asked)
    if asked.count(-1) > 1 or min(sizes, default=0) < 0 or prod(sizes) != view.size:
        raise ValueError(f"cannot reshape a tensor of shape {view.shape} into shape {asked}")
    strides = None if copy else layout.reshaped_strides(view.shape, view.strides, sizes)
    if strides is not None:
        return wrap(view.restrided(sizes, strides))
    if copy is False:
        raise ValueError(
            f"shape {view.shape} with strides {view.strides} cannot become {sizes} without a copy"
        )
    return reshape(wrap(view).clone(), sizes)


def unstack(x: Tensor, /, *, axis: int = 0) -> tuple[Tensor, ...]:
    """A view for each index along `axis`."""
    x = as_tensor(x)
    axis = layout.as_axis(axis, x.ndim)
    return tuple(x[along(axis, index)] for index in range(x.shape[axis]))


def concat(arrays: Sequence[Tensor], /, *, axis: int | None = 0) -> Tensor:
    """The tensors joined along an axis, or flattened and joined."""
    tensors = together(*arrays)
    if not tensors:
        raise ValueError("there are no tensors to join")
    if axis is None:
        return concat([each.reshape(-1) for each in tensors])
    first = tensors[0]
    axis = layout.as_axis(axis, first.ndim)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    for each in tensors:
        if each.ndim != first.ndim or (each.shape[:axis], each.shape[axis + 1 :]) != (
            before,
            after,
        ):
            raise ValueError(f"cannot join shapes {first.shape} and {each.shape} along axis {axis}")
    shape = (*before, sum(each.shape[axis] for each in tensors), *after)
    dtype = first._runtime.nearest_dtype(result_type(*{each.dtype for each in tensors}))
    result = empty(shape, dtype=dtype, device=first.device)
    start = 0
    for each in tensors:
        result[along(axis, slice(start, start + each.shape[axis]))] = each
        start += each.shape[axis]
    return result


def stack(arrays: Sequence[Tensor], /, *, axis: int = 0) -> Tensor:
    """Tensors of one shape joined along a new axis."""
    tensors = together(*arrays)
    shapes = list(dict.fromkeys(each.shape for each in tensors))
    if len(shapes) > 1:
        raise ValueError(f"cannot stack tensors of shapes {shapes[0]} and {shapes[1]}")
    return concat([expand_dims(each, axis) for each in tensors], axis=axis)


def roll(x: Tensor, /, shift: int | Sequence[int], *, axis: Axes = None) -> Tensor:
    """Elements moved along axes, coming back in at the start."""
    x = as_tensor(x)
    if axis is None:
        return roll(x.reshape(-1), shift, axis=0).reshape(x.shape)
    shifts, axes = layout.as_integers(shift), layout.as_integers(axis)
    (count,) = layout.broadcast_shapes((len(shifts),), (len(axes),))
    for step in range(count):
        moved = layout.as_axis(axes[step % len(axes)], x.ndim)
        cut = -shifts[step % len(shifts)] % max(x.shape[moved], 1)
        parts = [x[along(moved, part)] for part in (slice(cut, None), slice(cut))]
        x = concat(parts, axis=moved)
    return x if count else x.clone()
