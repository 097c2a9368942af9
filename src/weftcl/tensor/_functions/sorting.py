"""Sorting and searching. `argsort` is always stable, and NaN counts as the largest value."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import DType, computing_dtype, int64
from weftcl.tensor._engine import eager, host, host_sort
from weftcl.tensor._engine.sort import places_of, sort_rows
from weftcl.tensor._functions.data_types import astype, result_type
from weftcl.tensor._functions.device_indexing import read_along
from weftcl.tensor._functions.elementwise import imag, real
from weftcl.tensor._functions.indexing import take, take_along_axis
from weftcl.tensor._functions.manipulation import flip, moveaxis
from weftcl.tensor._functions.with_numpy import call_numpy
from weftcl.tensor._runtime.runtime import LOCK
from weftcl.tensor._runtime.view import View
from weftcl.tensor._tensor import Tensor, along, as_tensor, holding, together, view_of, wrap

_KINDS = (None, "quicksort", "mergesort", "heapsort", "stable")


class TopK(NamedTuple):
    values: Tensor
    indices: Tensor


def argsort(
    x: Tensor,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Tensor:
    """The indices that sort `x` along an axis, or flattened."""
    x = as_tensor(x)
    is_plain = not descending and kind in _KINDS and 0 < x.size <= host_sort.SHORT and x.ndim
    if is_plain and (array := eager.small_array(x)) is not None:
        return holding(array.argsort(axis, "stable"), x)
    rows, axis = _rows(x, axis, kind)
    if descending:  # Equal elements keep their order, since they are reversed twice.
        order = rows.shape[-1] - 1 - flip(argsort(flip(rows, -1)), -1)
    elif rows._runtime.shares_host_memory:
        order = _on_host("argsort", host_sort.order_rows, rows, int64)
    elif rows.dtype.kind == "c":  # by real part, and then by imaginary part
        minor = argsort(imag(rows))
        order = _reordered(minor, argsort(_reordered(real(rows), minor)))
    else:
        order = wrap(sort_rows(_keys(rows), is_indexed=True))
    return moveaxis(order, -1, axis)


def sort(
    x: Tensor,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Tensor:
    """`x` sorted along an axis, or flattened."""
    rows, axis = _rows(x, axis, kind)
    if rows._runtime.shares_host_memory:
        result = _on_host("sort", host_sort.sort_rows, rows, rows.dtype)
    elif rows.dtype.kind == "c":
        result = _reordered(rows, argsort(rows))
    else:
        result = astype(wrap(sort_rows(_keys(rows), is_indexed=False)), rows.dtype, copy=False)
    return moveaxis(flip(result, -1).clone() if descending else result, -1, axis)


def topk(x: Tensor, k: int, /, *, axis: int = -1, largest: bool = True) -> TopK:
    """The `k` largest or smallest elements along an axis, best first, and their indices."""
    x = as_tensor(x)
    axis = layout.as_axis(axis, x.ndim)
    if not 0 <= k <= x.shape[axis]:
        raise ValueError(f"cannot take {k} elements from axis {axis} with size {x.shape[axis]}")
    indices = argsort(x, axis, descending=largest)[along(axis, slice(k))].clone()
    return TopK(take_along_axis(x, indices, axis), indices)


def searchsorted(
    x1: Tensor, x2: Any, /, side: str = "left", sorter: Tensor | None = None
) -> Tensor:
    """Where each element of `x2` would go in the sorted vector `x1`."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    ordered, wanted = promoted(x1, x2)
    if ordered.ndim != 1:
        raise ValueError(f"can search only a vector, not a tensor of shape {ordered.shape}")
    if sorter is not None:
        ordered = take(ordered, sorter)
    runtime = ordered._runtime
    if wanted.dtype.kind == "c" or not wanted.size:
        found: Tensor = call_numpy(np.searchsorted, ordered, wanted, side)
        return found
    if not runtime.shares_host_memory:
        places = places_of(_keys(wanted), _keys(ordered), side == "right")
    else:
        places = View.empty(runtime, int64, wanted.shape)
        threads = host.threads_for(runtime, 4 * wanted.size, wanted.size)
        search = partial(host_sort.search, side=side, threads=threads)
        host.call("search", search, (view_of(ordered), view_of(wanted), places))
    return wrap(places, is_scalar=not places.shape)


def promoted(*operands: Any) -> list[Tensor]:
    tensors = together(*operands)
    # A Python float means the nearest value of the other side's floating dtype.
    weak = [own if own.__class__ is float else x for own, x in zip(operands, tensors, strict=True)]
    dtype = tensors[0]._runtime.nearest_dtype(result_type(*weak))
    return [astype(each, dtype, copy=False) for each in tensors]


def _rows(x: Tensor, axis: int | None, kind: str | None) -> tuple[Tensor, int]:
    if kind not in _KINDS:
        raise ValueError(f"kind must be one of {_KINDS}, not {kind!r}")
    x = as_tensor(x)
    if axis is None:
        return x.reshape(-1), 0
    axis = layout.as_axis(axis, x.ndim)
    return moveaxis(x, axis, -1), axis


def _on_host(label: str, function: Callable[..., None], rows: Tensor, dtype: DType) -> Tensor:
    result = View.empty(rows._runtime, dtype, rows.shape)
    if result.size:
        threads = host.threads_for(rows._runtime, rows.size, rows.size)
        host.call(label, partial(function, threads=threads), (view_of(rows), result))
    return wrap(result)


def _reordered(rows: Tensor, order: Tensor) -> Tensor:
    with LOCK:
        return read_along(view_of(rows), order, rows.ndim - 1, is_checked=True)


def _keys(x: Tensor) -> View:
    return view_of(astype(x, computing_dtype(x.dtype), copy=False).contiguous())
