"""Repeating elements and whole tensors."""

import operator
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import int64
from weftcl.tensor._engine.eager import SMALL, small_array
from weftcl.tensor._functions import statistics
from weftcl.tensor._functions.creation import arange
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._functions.manipulation import broadcast_to, expand_dims, reshape
from weftcl.tensor._functions.scans import cumulative_sum
from weftcl.tensor._functions.sorting import searchsorted
from weftcl.tensor._functions.with_numpy import call_numpy
from weftcl.tensor._tensor import Tensor, along, as_tensor, holding, together, view_of, wrap


def tile(x: Tensor, repetitions: Sequence[int], /) -> Tensor:
    """Copies of `x` side by side, so many along each axis."""
    x, counts = as_tensor(x), layout.as_shape(repetitions)
    ndim = max(x.ndim, len(counts))
    if 0 < ndim <= 4 and x.size * prod(counts) <= SMALL and (array := small_array(x)) is not None:
        return holding(np.tile(array, counts), x)
    counts = (1,) * (ndim - len(counts)) + counts
    view = view_of(x.reshape((1,) * (ndim - x.ndim) + x.shape))
    shape: list[int] = []
    strides: list[int] = []
    for count, size, stride in zip(counts, view.shape, view.strides, strict=True):
        for length, step in ((count, 0), (size, stride)):
            if length != 1:
                shape.append(length)
                strides.append(step)
    tiled = wrap(view.restrided(shape, strides)).clone()
    return tiled.reshape(tuple(map(operator.mul, counts, view.shape)))


def repeat(x: Tensor, /, repeats: Any, axis: int | None = None) -> Tensor:
    """Each element along an axis several times: one count for all, or a tensor of counts."""
    x = as_tensor(x)
    if axis is None:
        return repeat(x.reshape(-1), repeats, axis=0)
    axis = layout.as_axis(axis, x.ndim)
    if x._runtime.shares_host_memory and not isinstance(repeats, int):
        counts = together(x, repeats)[1]
        counts = astype(counts, int64, copy=False) if counts.dtype.kind == "u" else counts
        repeated: Tensor = call_numpy(np.repeat, x, counts, axis)
        return repeated
    if not isinstance(repeats, int):
        return x[along(axis, _repeated_indices(together(x, repeats)[1], x.shape[axis]))]
    if repeats < 0:
        raise ValueError(f"cannot repeat an element {repeats} times")
    before, size, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    spread = broadcast_to(expand_dims(x, axis + 1), (*before, size, repeats, *after))
    return reshape(spread, (*before, size * repeats, *after), copy=True)


def _repeated_indices(counts: Tensor, size: int) -> Tensor:
    if counts.dtype.kind not in "iu":
        raise TypeError(f"the counts must be integers, not {counts.dtype}")
    counts = astype(broadcast_to(counts, (size,)), int64, copy=False)
    if size == 0:
        return counts
    if (lowest := int(statistics.min(counts))) < 0:
        raise ValueError(f"cannot repeat an element {lowest} times")
    ends = cumulative_sum(counts)
    return searchsorted(ends, arange(int(ends[-1]), device=counts.device), side="right")
