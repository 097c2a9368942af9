"""Arithmetic on shapes and strides. Strides and offsets count elements."""

import operator
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import prod
from typing import Any, TypeAlias

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

Shape: TypeAlias = tuple[int, ...]
Axes: TypeAlias = int | Sequence[int] | None

MOST_DIMENSIONS = 32
_MOST_ELEMENTS = 2**63 - 1


def as_integers(values: Any) -> Shape:
    """A tuple from one integer or from several."""
    if type(values) is int:
        return (values,)
    if type(values) is tuple:
        return tuple(map(operator.index, values))
    if isinstance(values, Iterable) and getattr(values, "ndim", None) != 0:
        return tuple(map(operator.index, values))
    return (operator.index(values),)


def as_shape(sizes: Any) -> Shape:
    return _checked_shape(as_integers(sizes))


@lru_cache(maxsize=1024)
def _checked_shape(shape: Shape) -> Shape:
    if len(shape) > MOST_DIMENSIONS:
        raise ValueError(f"a tensor has at most {MOST_DIMENSIONS} dimensions, not {len(shape)}")
    if any(size < 0 for size in shape):
        raise ValueError(f"negative dimensions are not allowed: {shape}")
    if prod(size or 1 for size in shape) > _MOST_ELEMENTS:
        raise ValueError(f"a tensor of shape {shape} is too big")
    return shape


def as_axis(axis: int, ndim: int) -> int:
    return normalize_axis_index(operator.index(axis), ndim)


def as_axes(axis: Axes, ndim: int) -> Shape:
    """Axes counted from 0. None means all."""
    if type(axis) is int:
        return (normalize_axis_index(axis, ndim),)
    return tuple(range(ndim)) if axis is None else normalize_axis_tuple(as_integers(axis), ndim)


@lru_cache(maxsize=1024)
def dense_strides(shape: Shape) -> Shape:
    strides = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * max(shape[axis], 1)
    return tuple(strides)


@lru_cache(maxsize=1024)
def is_dense(shape: Shape, strides: Shape) -> bool:
    """Whether the elements lie side by side in C order."""
    wanted = dense_strides(shape)
    if strides == wanted or 0 in shape:
        return True
    return all(size == 1 or a == b for size, a, b in zip(shape, strides, wanted, strict=True))


def extent(shape: Shape, strides: Shape, offset: int) -> tuple[int, int]:
    """The first position that a layout reaches, and one past the last."""
    if 0 in shape:
        return 0, 0
    start = last = offset
    for size, stride in zip(shape, strides, strict=True):
        if stride < 0:
            start += (size - 1) * stride
        else:
            last += (size - 1) * stride
    return start, last + 1


@lru_cache(maxsize=1024)
def may_repeat_elements(shape: Shape, strides: Shape) -> bool:
    """False only if every index has a position of its own."""
    if is_dense(shape, strides):
        return False
    reach = 0
    for stride, size in sorted(zip(map(abs, strides), shape, strict=True)):
        if size > 1 and stride <= reach:
            return True
        reach += stride * (size - 1)
    return False


@lru_cache(maxsize=1024)
def broadcast_shapes(*shapes: Shape) -> Shape:
    """The shape that operands of these shapes broadcast to."""
    sizes = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, size in enumerate(shape, len(sizes) - len(shape)):
            if sizes[axis] == 1:
                sizes[axis] = size
            elif size not in (1, sizes[axis]):
                listed = " ".join(map(str, shapes))
                raise ValueError(f"operands could not be broadcast together with shapes {listed}")
    return tuple(sizes)


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(size in (1, wanted) for size, wanted in pairs)


@lru_cache(maxsize=1024)
def broadcast_strides(shape: Shape, strides: Shape, target: Shape) -> Shape:
    if shape == target:
        return strides
    added = len(target) - len(shape)
    own = zip(shape, strides, target[added:], strict=True)
    return (0,) * added + tuple(stride if size == wanted else 0 for size, stride, wanted in own)


def merge_axes(shape: Shape, strides: Sequence[Shape]) -> list[tuple[int, Shape]]:
    """The fewest axes that walk several operands in the same order, as (size, their strides).

    Axes of size 1 are dropped unless there is no other: that keeps a one-element operand on
    the kernel of a longer one.
    """
    axes = [(size, tuple(each[axis] for each in strides)) for axis, size in enumerate(shape)]
    merged: list[tuple[int, Shape]] = []
    for size, steps in axes:
        if size == 1:
            continue
        if merged and merged[-1][1] == tuple(step * size for step in steps):
            merged[-1] = (merged[-1][0] * size, steps)
        else:
            merged.append((size, steps))
    return merged or axes[-1:]


@lru_cache(maxsize=1024)
def reshaped_strides(shape: Shape, strides: Shape, target: Shape) -> Shape | None:
    """The strides that show the same elements in `target`'s shape, if there are any."""
    if is_dense(shape, strides):
        return dense_strides(target)
    runs = merge_axes(shape, [strides])
    result = []
    left, stride = 1, 1
    for size in reversed(target):
        if left == 1 and runs:
            left, (stride,) = runs.pop()
        if left % size:
            return None
        result.append(stride)
        left, stride = left // size, stride * size
    return tuple(reversed(result))


def replaced(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


def round_up(size: int, step: int) -> int:
    return ceil_divide(size, step) * step


def ceil_divide(size: int, step: int) -> int:
    return -(-size // step)
