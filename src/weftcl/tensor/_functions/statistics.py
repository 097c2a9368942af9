"""Reductions and scans. A reduction takes in the pending work on its operand."""

import builtins
import math
import operator
from typing import Any

from weftcl.tensor._dtypes import DType, bool_, computing_dtype, float64, int64, uint64
from weftcl.tensor._engine import fusion, layout, locate, reduction
from weftcl.tensor._engine.layout import Axes
from weftcl.tensor._engine.scan import scan
from weftcl.tensor._functions.creation import full
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._functions.elementwise import imag, real, sqrt, square
from weftcl.tensor._functions.manipulation import broadcast_to, concat
from weftcl.tensor._runtime.runtime import LOCK
from weftcl.tensor._tensor import Tensor, along, as_tensor, together, view_of, wrap


def sum(x: Tensor, /, *, axis: Axes = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    """The sum. Integers and booleans are added in 64 bits, unless a dtype is named."""
    return _reduce("sum", _widened(x, dtype), axis, keepdims)


def prod(x: Tensor, /, *, axis: Axes = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    """The product. Integers and booleans are multiplied in 64 bits, unless a dtype is named."""
    return _reduce("prod", _widened(x, dtype), axis, keepdims)


def max(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The largest element, or NaN if there is one."""
    return _extreme("max", x, axis, keepdims)


def min(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The smallest element, or NaN if there is one."""
    return _extreme("min", x, axis, keepdims)


def argmax(x: Tensor, /, *, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The index of the first largest element, along an axis or in the flattened tensor."""
    return _extreme("argmax", x, axis if axis is None else operator.index(axis), keepdims)


def argmin(x: Tensor, /, *, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The index of the first smallest element, along an axis or in the flattened tensor."""
    return _extreme("argmin", x, axis if axis is None else operator.index(axis), keepdims)


def all(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Whether no element is zero."""
    return _reduce("min", astype(x, bool_, copy=False), axis, keepdims)


def any(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Whether some element is not zero."""
    return _reduce("max", astype(x, bool_, copy=False), axis, keepdims)


def count_nonzero(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """How many elements are not zero."""
    return sum(astype(x, bool_, copy=False), axis=axis, keepdims=keepdims)


def mean(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The arithmetic mean."""
    x = as_floating(x)
    return _reduce("sum", x, axis, keepdims, divisor=_count(x, axis))


def var(
    x: Tensor, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False
) -> Tensor:
    """The sum of squared distances from the mean, divided by their number less `correction`."""
    x = as_floating(x)
    wide = astype(x, computing_dtype(x.dtype), copy=False)
    view_of(wide)  # it is read twice
    squares = squared_size(wide - mean(wide, axis=axis, keepdims=True))
    divisor = builtins.max(_count(x, axis) - correction, 0)
    result = _reduce("sum", squares, axis, keepdims, divisor)
    return result if wide is x else astype(result, x.dtype)


def std(
    x: Tensor, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False
) -> Tensor:
    """The square root of `var`."""
    return sqrt(var(x, axis=axis, correction=correction, keepdims=keepdims))


def cumulative_sum(
    x: Tensor, /, *, axis: int | None = None, dtype: Any = None, include_initial: bool = False
) -> Tensor:
    """Running sums along an axis, which a vector need not name."""
    return _cumulative("sum", _widened(x, dtype), axis, 0 if include_initial else None)


def cumulative_prod(
    x: Tensor, /, *, axis: int | None = None, dtype: Any = None, include_initial: bool = False
) -> Tensor:
    """Running products along an axis, which a vector need not name."""
    return _cumulative("prod", _widened(x, dtype), axis, 1 if include_initial else None)


def diff(
    x: Tensor, /, *, axis: int = -1, n: int = 1, prepend: Any = None, append: Any = None
) -> Tensor:
    """The difference of neighbours along an axis, taken `n` times."""
    x = as_tensor(x)
    axis = layout.as_axis(axis, x.ndim)
    if n < 0:
        raise ValueError(f"the order of a difference cannot be {n}")
    if prepend is not None or append is not None:
        edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        parts = together(*(each for each in (prepend, x, append) if each is not None))
        x = concat([each if each.ndim else broadcast_to(each, edge) for each in parts], axis=axis)
    for _ in range(builtins.min(n, x.shape[axis])):
        later, earlier = x[along(axis, slice(1, None))], x[along(axis, slice(-1))]
        x = later != earlier if x.dtype == bool_ else later - earlier
    return x


def nonzero(x: Tensor, /) -> tuple[Tensor, ...]:
    """For each axis, the indices of the elements that are not zero."""
    x = as_tensor(x)
    if x.ndim == 0:
        raise ValueError("a tensor of 0 dimensions has no indices to list")
    rest, indices = true_positions(x), []
    for size in reversed(x.shape[1:]):
        indices.append(rest % size)
        rest = rest // size
    return (rest, *reversed(indices))


def true_positions(x: Tensor) -> Tensor:
    """The indices in the flattened tensor of the elements that are not zero."""
    counts = astype(astype(x, bool_, copy=False), int64).reshape(-1)
    return wrap(locate.positions_of(scan("sum", view_of(counts), 0)))


def as_floating(x: Tensor) -> Tensor:
    x = as_tensor(x)
    return x if x.dtype.kind in "fc" else astype(x, x._runtime.nearest_dtype(float64))


def squared_size(x: Tensor) -> Tensor:
    return square(real(x)) + square(imag(x)) if x.dtype.kind == "c" else square(x)


def _widened(x: Tensor, dtype: Any) -> Tensor:
    x = as_tensor(x)
    if dtype is None:
        defaults: dict[str, DType] = {"b": int64, "i": int64, "u": uint64}
        dtype = defaults.get(x.dtype.kind, x.dtype)
    return astype(x, dtype, copy=False)


def _count(x: Tensor, axis: Axes) -> int:
    return math.prod(x.shape[each] for each in layout.as_axes(axis, x.ndim))


def _extreme(name: str, x: Tensor, axis: Axes, keepdims: bool) -> Tensor:
    x = as_tensor(x)
    if x.dtype.kind == "c":
        raise TypeError(f"{name} is not defined for {x.dtype}")
    if _count(x, axis) == 0:
        raise ValueError(f"cannot take the {name} of no elements: shape {x.shape}, axis {axis}")
    return _reduce(name, x, axis, keepdims)


def _reduce(name: str, x: Tensor, axis: Axes, keepdims: bool, divisor: float = 1) -> Tensor:
    axes = layout.as_axes(axis, x.ndim)
    with LOCK:
        value = fusion.converted(fusion.consume(x), computing_dtype(x.dtype))
        view = reduction.reduce(x._runtime, name, value, axes, divisor)
    if not keepdims:
        view = view.permuted([each for each in range(x.ndim) if each not in axes])
    return wrap(view) if name.startswith("arg") else astype(wrap(view), x.dtype, copy=False)


def _cumulative(name: str, x: Tensor, axis: int | None, initial: int | None) -> Tensor:
    if axis is None:
        if x.ndim > 1:
            raise ValueError(f"a tensor of shape {x.shape} needs an axis to accumulate along")
        x, axis = x.reshape(-1), 0
    axis = layout.as_axis(axis, x.ndim)
    dense = astype(x, computing_dtype(x.dtype), copy=False).contiguous()
    result = astype(wrap(scan(name, view_of(dense), axis)), x.dtype, copy=False)
    if initial is None:
        return result
    edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    return concat([full(edge, initial, dtype=x.dtype, device=x.device), result], axis=axis)
