"""Reductions that skip NaN."""

from math import inf, nan
from typing import Any

from weftcl.tensor._dtypes import real_dtype
from weftcl.tensor._functions import scans, statistics
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._functions.elementwise import isnan, sqrt, where
from weftcl.tensor._layout import Axes
from weftcl.tensor._tensor import Tensor, as_result, as_tensor, view_of


def nansum(x: Tensor, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Tensor:
    """`sum`, with NaN as 0."""
    return statistics.sum(_filled(x, 0), axis, dtype, keepdims=keepdims)


def nanprod(
    x: Tensor, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False
) -> Tensor:
    """`prod`, with NaN as 1."""
    return statistics.prod(_filled(x, 1), axis, dtype, keepdims=keepdims)


def nancumsum(x: Tensor, /, axis: int | None = None, dtype: Any = None) -> Tensor:
    """`cumsum`, with NaN as 0."""
    return scans.cumsum(_filled(x, 0), axis, dtype)


def nancumprod(x: Tensor, /, axis: int | None = None, dtype: Any = None) -> Tensor:
    """`cumprod`, with NaN as 1."""
    return scans.cumprod(_filled(x, 1), axis, dtype)


def nanmean(
    x: Tensor, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False
) -> Tensor:
    """The mean of the elements that are not NaN."""
    x = statistics.as_floating(x if dtype is None else astype(x, dtype, copy=False))
    mean = nansum(x, axis, keepdims=keepdims) / _present(x, axis, keepdims)
    return astype(mean, x.dtype, copy=False)


def nanvar(
    x: Tensor,
    /,
    axis: Axes = None,
    dtype: Any = None,
    *,
    correction: float = 0.0,
    ddof: float = 0,
    keepdims: bool = False,
) -> Tensor:
    """The variance of the elements that are not NaN."""
    x = statistics.as_floating(x if dtype is None else astype(x, dtype, copy=False))
    view_of(x)  # it is read several times
    squares = statistics.squared_size(where(isnan(x), 0, x - nanmean(x, axis, keepdims=True)))
    freedom = _present(x, axis, keepdims) - (correction or ddof)
    variance = where(freedom > 0, statistics.sum(squares, axis, keepdims=keepdims) / freedom, nan)
    return astype(variance, real_dtype(x.dtype), copy=False)


def nanstd(
    x: Tensor,
    /,
    axis: Axes = None,
    dtype: Any = None,
    *,
    correction: float = 0.0,
    ddof: float = 0,
    keepdims: bool = False,
) -> Tensor:
    """The square root of `nanvar`."""
    return sqrt(nanvar(x, axis, dtype, correction=correction, ddof=ddof, keepdims=keepdims))


def nanmax(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """The largest element that is not NaN, or NaN if there is none."""
    return _or_nan(statistics.max(_filled(x, -inf), axis, keepdims=keepdims), x, axis, keepdims)


def nanmin(x: Tensor, /, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """The smallest element that is not NaN, or NaN if there is none."""
    return _or_nan(statistics.min(_filled(x, inf), axis, keepdims=keepdims), x, axis, keepdims)


def nanargmax(x: Tensor, /, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """`argmax`, skipping NaN."""
    return statistics.argmax(_filled(_with_numbers(x, axis), -inf), axis, keepdims=keepdims)


def nanargmin(x: Tensor, /, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """`argmin`, skipping NaN."""
    return statistics.argmin(_filled(_with_numbers(x, axis), inf), axis, keepdims=keepdims)


def _filled(x: Tensor, value: float) -> Tensor:
    x = as_tensor(x)
    return where(isnan(x), value, x) if x.dtype.kind in "fc" else x


def _present(x: Tensor, axis: Axes, keepdims: bool) -> Tensor:
    return statistics.sum(~isnan(x), axis, keepdims=keepdims)


def _or_nan(result: Tensor, x: Tensor, axis: Axes, keepdims: bool) -> Tensor:
    if result.dtype.kind != "f":
        return result
    return as_result(where(statistics.all(isnan(x), axis, keepdims=keepdims), nan, result))


def _with_numbers(x: Tensor, axis: int | None) -> Tensor:
    x = as_tensor(x)
    if x.size and statistics.any(statistics.all(isnan(x), axis)):
        raise ValueError("cannot find an index where all elements are NaN")
    return x
