"""Functions that call the user's own."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._functions.creation import arange, asarray, meshgrid, zeros_like
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._functions.joining import stack
from weftcl.tensor._functions.manipulation import broadcast_to, moveaxis
from weftcl.tensor._functions.statistics import any
from weftcl.tensor._functions.with_numpy import call_numpy
from weftcl.tensor._runtime.device import get_device
from weftcl.tensor._tensor import Tensor, as_tensor, together


def fromfunction(
    function: Callable[..., Any], shape: Any, *, dtype: Any = None, **options: Any
) -> Any:
    """`function` of one tensor of indices for each axis."""
    dtype = get_device()._runtime.nearest_dtype(np.dtype(float)) if dtype is None else dtype
    lines = [arange(size, dtype=dtype) for size in layout.as_shape(shape)]
    return function(*meshgrid(*lines, indexing="ij"), **options)


def apply_along_axis(
    function: Callable[..., Any], axis: int, x: Tensor, /, *arguments: Any, **options: Any
) -> Tensor:
    """`function` of each vector along an axis. The axes of its results take that one's place."""
    x = as_tensor(x)
    axis = layout.as_axis(axis, x.ndim)
    rows = moveaxis(x, axis, -1)
    results = [
        function(rows[index], *arguments, **options) for index in np.ndindex(rows.shape[:-1])
    ]
    table = stack([asarray(each, device=x.device) for each in results])
    whole = table.reshape(rows.shape[:-1] + table.shape[1:])
    own = range(x.ndim - 1, whole.ndim)
    return moveaxis(whole, own, range(axis, axis + len(own)))


def piecewise(
    x: Tensor, conditions: Any, pieces: Sequence[Any], /, *arguments: Any, **options: Any
) -> Tensor:
    """A function or a number where each condition holds. One more piece serves the rest."""
    x, *masks = together(x, *(conditions if isinstance(conditions, list | tuple) else [conditions]))
    masks = [broadcast_to(astype(each, bool, copy=False), x.shape) for each in masks]
    if len(pieces) == len(masks) + 1:
        masks.append(~any(stack(masks), 0))
    if len(pieces) != len(masks):
        raise ValueError(f"{len(masks)} conditions do not match {len(pieces)} pieces")
    result = zeros_like(x)
    for mask, piece in zip(masks, pieces, strict=True):
        result[mask] = piece(x[mask], *arguments, **options) if callable(piece) else piece
    return result


def vectorize(
    function: Callable[..., Any] | None = None, /, *arguments: Any, **options: Any
) -> Any:
    """A function of numbers, called on the host for each element."""
    if function is None:
        return lambda function: vectorize(function, *arguments, **options)

    def on_numbers(*numbers: Any, **named: Any) -> Any:
        result = function(*numbers, **named)
        return result.numpy()[()] if isinstance(result, Tensor) else result

    each = np.vectorize(on_numbers, *arguments, **options)

    def on_tensors(*operands: Any, **named: Any) -> Any:
        # The function is not run in the device's memory, as it may use tensors itself.
        arrays = [x.numpy() if isinstance(x, Tensor) else x for x in operands]
        return call_numpy(each, *arrays, **named)

    return on_tensors
