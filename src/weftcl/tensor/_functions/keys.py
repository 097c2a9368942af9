"""The parts of an index: checking them, and the view that integers and slices select."""

from collections.abc import Sequence
from typing import Any, TypeVar

from weftcl.tensor._dtypes import bool_
from weftcl.tensor._runtime.view import Strided
from weftcl.tensor._tensor import Tensor

AnyStrided = TypeVar("AnyStrided", bound=Strided[Any])


def is_mask(item: Any) -> bool:
    return isinstance(item, Tensor) and item.dtype == bool_


def require_integers(indices: Tensor) -> None:
    if indices.dtype.kind not in "iu":
        raise IndexError(f"indices must be integers, not {indices.dtype}")


def check_index(index: int, axis: int, size: int) -> None:
    if not -size <= index < size:
        raise IndexError(f"index {index} is out of bounds for axis {axis} with size {size}")


def axes_taken(item: Any) -> int:
    if item is None or item is ...:
        return 0
    return int(item.ndim) if is_mask(item) else 1


def axes_left(items: Sequence[Any], ndim: int) -> int:
    """How many axes an ellipsis stands for."""
    taken = sum(map(axes_taken, items))
    if taken > ndim:
        raise IndexError(f"too many indices: {taken} for a tensor of {ndim} dimensions")
    if sum(item is ... for item in items) > 1:
        raise IndexError("an index can have only one ellipsis")
    return ndim - taken


def sliced(view: AnyStrided, items: Sequence[Any]) -> AnyStrided:
    """For a key of integers, slices, `...` and None."""
    sizes, steps = view.shape, view.strides
    shape: list[int] = []
    strides: list[int] = []
    axis = shift = 0
    for item in items:
        if item is None:
            shape.append(1)
            strides.append(0)
        elif item is ... or axis == len(sizes):
            stop = axis + axes_left(items, len(sizes))
            shape += sizes[axis:stop]
            strides += steps[axis:stop]
            axis = stop
        elif type(item) is slice:
            chosen = range(sizes[axis])[item]
            shape.append(len(chosen))
            strides.append(steps[axis] * chosen.step if len(chosen) > 1 else steps[axis])
            shift += steps[axis] * chosen.start if chosen else 0
            axis += 1
        else:
            check_index(item, axis, sizes[axis])
            shift += item % sizes[axis] * steps[axis]
            axis += 1
    return view.restrided((*shape, *sizes[axis:]), (*strides, *steps[axis:]), shift)
