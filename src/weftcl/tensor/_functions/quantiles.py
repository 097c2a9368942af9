"""Medians and quantiles."""

from math import nan
from typing import Any

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._functions import statistics
from weftcl.tensor._functions.elementwise import isnan, where
from weftcl.tensor._functions.indexing import take
from weftcl.tensor._functions.manipulation import expand_dims, moveaxis
from weftcl.tensor._functions.sorting import sort
from weftcl.tensor._functions.with_numpy import call_numpy
from weftcl.tensor._layout import Axes
from weftcl.tensor._tensor import Tensor, as_result, as_tensor, together


def median(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """The middle element, or the mean of the two middle ones."""
    x = as_tensor(x)
    if x.dtype.kind == "c" or x.size == 0:
        return as_result(call_numpy(np.median, x, axis, keepdims=keepdims))
    rows = _sorted_rows(x, axis)
    length = rows.shape[-1]
    middle = statistics.mean(rows[..., (length - 1) // 2 : length // 2 + 1], -1)
    return _finished(middle, rows, x, axis, keepdims)


def quantile(
    x: Tensor, q: Any, /, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Tensor:
    """The values below which these fractions of the elements lie. The axes of `q` come first."""
    x = as_tensor(x)
    fractions = np.asarray(q)
    if (
        method != "linear"
        or x.dtype.kind not in "iuf"
        or x.size == 0
        or fractions.dtype.kind != "f"
    ):
        options: dict[str, Any] = {"axis": axis, "method": method, "keepdims": keepdims}
        return as_result(call_numpy(np.quantile, x, q, **options))
    if not np.all((fractions >= 0) & (fractions <= 1)):
        raise ValueError(f"quantiles must lie between 0 and 1, unlike {q}")
    rows = _sorted_rows(x, axis)
    places = fractions * (rows.shape[-1] - 1)
    below = np.floor(places).astype(np.int64)
    columns = moveaxis(rows, -1, 0)
    low = statistics.as_floating(take(columns, below, 0))
    high = statistics.as_floating(take(columns, np.minimum(below + 1, rows.shape[-1] - 1), 0))
    weights = (places - below).reshape(fractions.shape + (1,) * (rows.ndim - 1))
    dtype = low.dtype if type(q) is float else np.result_type(low.dtype, fractions.dtype)
    _, weight = together(x, weights.astype(x._runtime.nearest_dtype(dtype)))
    # Interpolating from the nearer end is exact at both ends, and never leaves the range.
    gap = high - low
    result = where(weight < 0.5, low + gap * weight, high - gap * (1 - weight))
    return _finished(result, rows, x, axis, keepdims)


def percentile(
    x: Tensor, q: Any, /, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Tensor:
    """`quantile`, with `q` in percent."""
    fractions = q / 100 if type(q) in (int, float) else np.asarray(q) / 100
    return quantile(x, fractions, axis, method=method, keepdims=keepdims)


def _sorted_rows(x: Tensor, axis: Axes) -> Tensor:
    axes = layout.as_axes(axis, x.ndim)
    moved = moveaxis(x, axes, range(x.ndim - len(axes), x.ndim))
    return sort(moved.reshape(*moved.shape[: x.ndim - len(axes)], -1))


def _finished(result: Tensor, rows: Tensor, x: Tensor, axis: Axes, keepdims: bool) -> Tensor:
    """NaN is sorted last, and spoils its row."""
    if x.dtype.kind == "f":
        result = where(isnan(rows[..., -1]), nan, result)
    if keepdims:
        result = expand_dims(result, [each - x.ndim for each in layout.as_axes(axis, x.ndim)])
    return as_result(result)
