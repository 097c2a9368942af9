"""Norms of vectors and matrices."""

import math
from typing import Any

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._functions import statistics
from weftcl.tensor._functions.elementwise import sqrt
from weftcl.tensor._functions.manipulation import expand_dims, moveaxis
from weftcl.tensor._functions.with_numpy import call_numpy
from weftcl.tensor._layout import Axes
from weftcl.tensor._tensor import Tensor, as_tensor


def vector_norm(
    x: Tensor, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2
) -> Tensor:
    """The p-norm along axes, with p given by `ord`."""
    x = statistics.as_floating(x)
    if isinstance(ord, str):
        raise ValueError(f"vectors have no norm of order {ord!r}")
    if ord == 2:
        return sqrt(statistics.sum(statistics.squared_size(x), axis, keepdims=keepdims))
    sizes = abs(x)
    if math.isinf(ord) and (ord < 0 or x.size):
        return (statistics.max if ord > 0 else statistics.min)(sizes, axis, keepdims=keepdims)
    if ord == 0:
        return statistics.sum(sizes != 0, axis, sizes.dtype, keepdims=keepdims)
    if ord in (1, math.inf):
        return statistics.sum(sizes, axis, keepdims=keepdims)
    return statistics.sum(sizes**ord, axis, keepdims=keepdims) ** (1 / ord)


def matrix_norm(x: Tensor, /, *, keepdims: bool = False, ord: Any = "fro") -> Tensor:
    """A norm of each matrix: "fro", "nuc", or of order 1, 2 or infinity, or their negatives."""
    x = statistics.as_floating(x)
    if x.ndim < 2:
        raise ValueError(f"a tensor of shape {x.shape} holds no matrix")
    if ord in (None, "fro"):
        return vector_norm(x, axis=(-2, -1), keepdims=keepdims)
    if ord not in (1, -1, math.inf, -math.inf) or not x.size:
        options = {"keepdims": keepdims, "ord": ord}
        result: Tensor = call_numpy(np.linalg.matrix_norm, x, has_fixed_shapes=True, **options)
        return result
    sums = statistics.sum(abs(x), -2 if abs(ord) == 1 else -1, keepdims=True)
    return (statistics.max if ord > 0 else statistics.min)(sums, (-2, -1), keepdims=keepdims)


def norm(x: Tensor, /, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """`vector_norm` along one axis, or `matrix_norm` along two."""
    x = as_tensor(x)
    axes = layout.as_axes(axis, x.ndim)
    if len(axes) == 1 or (ord is None and axis is None):
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
    if len(axes) != 2:
        raise ValueError(f"a norm takes one axis or two, not {len(axes)}")
    result = matrix_norm(moveaxis(x, axes, (-2, -1)), ord=ord)
    return expand_dims(result, axes) if keepdims else result
