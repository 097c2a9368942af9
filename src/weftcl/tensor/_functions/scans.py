"""Running totals, and differences of neighbours."""

from typing import Any

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import bool_, computing_dtype
from weftcl.tensor._engine.scan import scan
from weftcl.tensor._functions import statistics
from weftcl.tensor._functions.creation import empty_like, full
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._functions.joining import concat
from weftcl.tensor._functions.manipulation import broadcast_to, moveaxis
from weftcl.tensor._functions.with_numpy import call_numpy
from weftcl.tensor._layout import Axes
from weftcl.tensor._runtime.runtime import LOCK
from weftcl.tensor._tensor import Tensor, along, as_tensor, together, view_of, wrap


def cumulative_sum(
    x: Tensor, /, *, axis: int | None = None, dtype: Any = None, include_initial: bool = False
) -> Tensor:
    """Running sums along an axis, which a vector need not name."""
    return cumulative("sum", statistics.widened(x, dtype), axis, 0 if include_initial else None)


def cumulative_prod(
    x: Tensor, /, *, axis: int | None = None, dtype: Any = None, include_initial: bool = False
) -> Tensor:
    """Running products along an axis, which a vector need not name."""
    return cumulative("prod", statistics.widened(x, dtype), axis, 1 if include_initial else None)


def cumsum(x: Tensor, /, axis: int | None = None, dtype: Any = None) -> Tensor:
    """Running sums along an axis, or of the flattened tensor."""
    return cumulative_sum(as_tensor(x).reshape(-1) if axis is None else x, axis=axis, dtype=dtype)


def cumprod(x: Tensor, /, axis: int | None = None, dtype: Any = None) -> Tensor:
    """Running products along an axis, or of the flattened tensor."""
    return cumulative_prod(as_tensor(x).reshape(-1) if axis is None else x, axis=axis, dtype=dtype)


def cumulative(name: str, x: Tensor, axis: int | None, initial: int | None = None) -> Tensor:
    if axis is None:
        if x.ndim > 1:
            raise ValueError(f"a tensor of shape {x.shape} needs an axis to accumulate along")
        x, axis = x.reshape(-1), 0
    axis = layout.as_axis(axis, x.ndim)
    with LOCK:
        totals = scan(name, view_of(astype(x, computing_dtype(x.dtype), copy=False)), axis)
    result = astype(wrap(totals), x.dtype, copy=False)
    if initial is None:
        return result
    edge = full(layout.replaced(x.shape, axis, 1), initial, x.dtype, device=x.device)
    return concat([edge, result], axis)


def diff(
    x: Tensor, /, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None
) -> Tensor:
    """The difference of neighbours along an axis, taken `n` times."""
    x = as_tensor(x)
    axis = layout.as_axis(axis, x.ndim)
    if n < 0:
        raise ValueError(f"the order of a difference cannot be {n}")
    if prepend is not None or append is not None:
        edge = layout.replaced(x.shape, axis, 1)
        parts = together(*(each for each in (prepend, x, append) if each is not None))
        x = concat([each if each.ndim else broadcast_to(each, edge) for each in parts], axis)
    for _ in range(min(n, x.shape[axis])):
        later, earlier = x[along(axis, slice(1, None))], x[along(axis, slice(-1))]
        x = later != earlier if x.dtype == bool_ else later - earlier
    return x


def gradient(x: Tensor, /, *spacings: Any, axis: Axes = None, edge_order: int = 1) -> Any:
    """Central differences, and one-sided ones at the ends, along each axis."""
    x = statistics.as_floating(x)
    axes = layout.as_axes(axis, x.ndim)
    steps = spacings * len(axes) if len(spacings) == 1 else spacings or (1.0,) * len(axes)
    is_even = len(steps) == len(axes) and not any(np.ndim(step) for step in steps)
    if not is_even or edge_order != 1 or any(x.shape[each] < 2 for each in axes):
        options = {"axis": axis, "edge_order": edge_order}
        return call_numpy(np.gradient, x, *spacings, has_fixed_shapes=True, **options)
    slopes = [empty_like(x) for _ in axes]
    for slope, each, step in zip(slopes, axes, steps, strict=True):
        rows, out = moveaxis(x, each, 0), moveaxis(slope, each, 0)
        out[1:-1] = (rows[2:] - rows[:-2]) / (2.0 * step)
        out[:1] = (rows[1:2] - rows[:1]) / step
        out[-1:] = (rows[-1:] - rows[-2:-1]) / step
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


def trapezoid(y: Tensor, /, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Tensor:
    """The integral along an axis by the trapezoidal rule, at points `x` or `dx` apart."""
    y = as_tensor(y)
    chosen = layout.as_axis(axis, y.ndim)
    if x is not None:
        x = together(y, x)[1]
        dx = diff(x)[(..., *[None] * (y.ndim - chosen - 1))] if x.ndim == 1 else diff(x, axis=axis)
    sides = y[along(chosen, slice(1, None))] + y[along(chosen, slice(-1))]
    return statistics.sum(dx * sides / 2.0, axis)
