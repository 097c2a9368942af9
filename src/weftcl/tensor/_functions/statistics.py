"""Reductions. A reduction takes in the pending work on its operand."""

import builtins
import math
import operator
from typing import Any

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import DType, bool_, computing_dtype, float16, float64, int64, uint64
from weftcl.tensor._engine import eager, fusion, locate, reduction, rewriting
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._functions.elementwise import imag, real, sqrt, square
from weftcl.tensor._functions.joining import stack
from weftcl.tensor._functions.manipulation import broadcast_to, expand_dims, permute_dims
from weftcl.tensor._layout import Axes
from weftcl.tensor._runtime.commands import quietly
from weftcl.tensor._runtime.runtime import LOCK
from weftcl.tensor._tensor import Tensor, as_tensor, holding, together, view_of, wrap


def sum(x: Tensor, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Tensor:
    """The sum. Integers and booleans are added in 64 bits, unless a dtype is named."""
    return _reduce("sum", widened(x, dtype), axis, keepdims)


def prod(x: Tensor, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Tensor:
    """The product. Integers and booleans are multiplied in 64 bits, unless a dtype is named."""
    return _reduce("prod", widened(x, dtype), axis, keepdims)


def max(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """The largest element, or NaN if there is one."""
    return _extreme("max", x, axis, keepdims)


def min(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """The smallest element, or NaN if there is one."""
    return _extreme("min", x, axis, keepdims)


amax, amin = max, min


def ptp(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """The largest element less the smallest."""
    return max(x, axis, keepdims=keepdims) - min(x, axis, keepdims=keepdims)


def argmax(x: Tensor, /, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """The index of the first largest element, along an axis or in the flattened tensor."""
    return _extreme("argmax", x, axis if axis is None else operator.index(axis), keepdims)


def argmin(x: Tensor, /, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """The index of the first smallest element, along an axis or in the flattened tensor."""
    return _extreme("argmin", x, axis if axis is None else operator.index(axis), keepdims)


def all(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """Whether no element is zero."""
    return _reduce("min", astype(x, bool_, copy=False), axis, keepdims)


def any(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """Whether some element is not zero."""
    return _reduce("max", astype(x, bool_, copy=False), axis, keepdims)


def count_nonzero(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """How many elements are not zero."""
    return sum(astype(x, bool_, copy=False), axis, keepdims=keepdims)


def mean(x: Tensor, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Tensor:
    """The arithmetic mean."""
    x = as_floating(x) if dtype is None else astype(x, dtype, copy=False)
    if x.dtype.kind not in "fc":
        return astype(sum(x, axis, x.dtype, keepdims=keepdims) / count(x, axis), x.dtype)
    return _reduce("sum", x, axis, keepdims, divisor=count(x, axis))


def average(
    x: Tensor, /, axis: Axes = None, weights: Any = None, *, keepdims: bool = False
) -> Tensor:
    """The mean, with weights of the shape of `x` or of the axes named."""
    if weights is None:
        return mean(x, axis, keepdims=keepdims)
    x, weights = together(x, weights)
    if weights.shape != x.shape:
        axes = layout.as_axes(axis, x.ndim)
        if weights.shape != tuple(x.shape[each] for each in axes):
            raise ValueError(f"weights of shape {weights.shape} do not fit {x.shape}, axis {axis}")
        weights = permute_dims(weights, sorted(range(len(axes)), key=axes.__getitem__))
        others = [each for each in range(x.ndim) if each not in axes]
        weights = broadcast_to(expand_dims(weights, others), x.shape)
    weighted = as_floating(x) * weights
    total = sum(weights, axis, weighted.dtype, keepdims=keepdims)
    if any(total == 0):
        raise ZeroDivisionError("the weights sum to zero")
    return sum(weighted, axis, keepdims=keepdims) / total


def var(
    x: Tensor,
    /,
    axis: Axes = None,
    dtype: Any = None,
    *,
    correction: float = 0.0,
    ddof: float = 0,
    keepdims: bool = False,
) -> Tensor:
    """The sum of squared distances from the mean, over their number less `correction` or `ddof`."""
    if correction and ddof:
        raise ValueError("correction and ddof mean the same: give only one")
    x = as_floating(x if dtype is None else astype(x, dtype, copy=False))
    wide = astype(x, computing_dtype(x.dtype), copy=False)
    if eager.small_array(wide) is None:
        view_of(wide)  # it is read twice
    squares = squared_size(wide - mean(wide, axis, keepdims=True))
    divisor = builtins.max(count(x, axis) - (correction or ddof), 0)
    result = _reduce("sum", squares, axis, keepdims, divisor)
    return result if wide is x else astype(result, x.dtype)


def std(
    x: Tensor,
    /,
    axis: Axes = None,
    dtype: Any = None,
    *,
    correction: float = 0.0,
    ddof: float = 0,
    keepdims: bool = False,
) -> Tensor:
    """The square root of `var`."""
    return sqrt(var(x, axis, dtype, correction=correction, ddof=ddof, keepdims=keepdims))


def nonzero(x: Tensor, /) -> tuple[Tensor, ...]:
    """For each axis, the indices of the elements that are not zero."""
    x = as_tensor(x)
    if x.ndim == 0:
        raise ValueError("a tensor of 0 dimensions has no indices to list")
    if x.ndim > 1 and (array := eager.small_array(x)) is not None:
        return tuple(holding(each.copy(), x) for each in array.nonzero())
    rest, indices = flatnonzero(x), []
    for size in reversed(x.shape[1:]):
        outer = rest // size
        indices.append(rest - outer * size)
        rest = outer
    return (rest, *reversed(indices))


def flatnonzero(x: Tensor, /) -> Tensor:
    """The indices in the flattened tensor of the elements that are not zero."""
    x = as_tensor(x)
    if (array := eager.small_array(x)) is not None:
        return holding(np.flatnonzero(array).copy(), x)
    with LOCK:
        return wrap(locate.true_positions(view_of(astype(x, bool_, copy=False))))


def argwhere(x: Tensor, /) -> Tensor:
    """A row of indices for each element that is not zero."""
    x = as_tensor(x)
    return stack(nonzero(x), 1) if x.ndim else argwhere(x[None])[:, :0]


def as_floating(x: Tensor) -> Tensor:
    x = as_tensor(x)
    return x if x.dtype.kind in "fc" else astype(x, x._runtime.nearest_dtype(float64))


def squared_size(x: Tensor) -> Tensor:
    return square(real(x)) + square(imag(x)) if x.dtype.kind == "c" else square(x)


def widened(x: Tensor, dtype: Any) -> Tensor:
    x = as_tensor(x)
    if dtype is None:
        defaults: dict[str, DType] = {"b": int64, "i": int64, "u": uint64}
        dtype = defaults.get(x.dtype.kind, x.dtype)
    return x if dtype is x.dtype else astype(x, dtype, copy=False)


def count(x: Tensor, axis: Axes) -> int:
    return math.prod([x.shape[each] for each in layout.as_axes(axis, x.ndim)])


def _extreme(name: str, x: Tensor, axis: Axes, keepdims: bool) -> Tensor:
    x = as_tensor(x)
    if x.dtype.kind == "c":
        raise TypeError(f"{name} is not defined for {x.dtype}")
    if count(x, axis) == 0:
        raise ValueError(f"cannot take the {name} of no elements: shape {x.shape}, axis {axis}")
    return _reduce(name, x, axis, keepdims)


def _reduce(name: str, x: Tensor, axis: Axes, keepdims: bool, divisor: float = 1) -> Tensor:
    axes, dtype = layout.as_axes(axis, x.ndim), x.dtype
    if dtype is not float16 and (array := eager.small_array(x)) is not None:
        return holding(quietly(reduction.by_numpy, name, array, axes, keepdims, divisor), x)
    with LOCK:
        value = rewriting.converted(fusion.value_of(x), computing_dtype(dtype))
        if divisor == 1 and value.dtype is dtype:
            node = reduction.unrolled(x._runtime, name, value, axes, keepdims)
            if node is not None:
                return wrap(node, x._runtime)
        view = reduction.reduce(x._runtime, name, value, axes, divisor)
    if not keepdims:
        view = view.permuted([each for each in range(x.ndim) if each not in axes])
    result = wrap(view, is_scalar=not view.shape)
    return result if value.dtype is dtype or name.startswith("arg") else astype(result, dtype)
