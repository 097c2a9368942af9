"""Sorting, searching and sets. Sorting is always stable, and NaN counts as the largest value."""

import operator
from typing import Any, NamedTuple

from weftcl.tensor._dtypes import bool_, int64
from weftcl.tensor._engine import layout
from weftcl.tensor._engine.operations import OPERATIONS
from weftcl.tensor._engine.sort import order_of, places_of
from weftcl.tensor._functions.creation import empty, ones, zeros
from weftcl.tensor._functions.data_types import astype, result_type
from weftcl.tensor._functions.elementwise import apply, imag, real
from weftcl.tensor._functions.manipulation import concat, moveaxis
from weftcl.tensor._functions.statistics import cumulative_sum, diff, true_positions
from weftcl.tensor._indexing import take, take_along_axis
from weftcl.tensor._tensor import Tensor, along, as_tensor, together, view_of, wrap


class TopK(NamedTuple):
    values: Tensor
    indices: Tensor


class UniqueAll(NamedTuple):
    values: Tensor
    indices: Tensor
    inverse_indices: Tensor
    counts: Tensor


class UniqueCounts(NamedTuple):
    values: Tensor
    counts: Tensor


class UniqueInverse(NamedTuple):
    values: Tensor
    inverse_indices: Tensor


def argsort(
    x: Tensor, /, *, axis: int = -1, descending: bool = False, stable: bool = True
) -> Tensor:
    """The indices that sort `x` along an axis."""
    rows = moveaxis(x, operator.index(axis), -1)
    if rows.dtype.kind == "c":  # by real part, and then by imaginary part
        minor = argsort(imag(rows), descending=descending)
        major = argsort(take_along_axis(real(rows), minor), descending=descending)
        order = take_along_axis(minor, major)
    else:
        order = wrap(order_of(view_of(~_keys(rows) if descending else _keys(rows))))
    return moveaxis(order, -1, axis)


def sort(x: Tensor, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Tensor:
    """`x` sorted along an axis."""
    return take_along_axis(x, argsort(x, axis=axis, descending=descending), axis=axis)


def topk(x: Tensor, k: int, /, *, axis: int = -1, largest: bool = True) -> TopK:
    """The `k` largest or smallest elements along an axis, best first, and their indices."""
    x = as_tensor(x)
    axis = layout.as_axis(axis, x.ndim)
    if not 0 <= k <= x.shape[axis]:
        raise ValueError(f"cannot take {k} elements from axis {axis} with size {x.shape[axis]}")
    indices = argsort(x, axis=axis, descending=largest)[along(axis, slice(k))].clone()
    return TopK(take_along_axis(x, indices, axis=axis), indices)


def searchsorted(
    x1: Tensor, x2: Any, /, *, side: str = "left", sorter: Tensor | None = None
) -> Tensor:
    """Where each element of `x2` would go in the sorted vector `x1`."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    ordered, wanted = _promoted(x1, x2)
    if ordered.ndim != 1:
        raise ValueError(f"can search only a vector, not a tensor of shape {ordered.shape}")
    if sorter is not None:
        ordered = take(ordered, sorter)
    return wrap(places_of(view_of(_keys(wanted)), view_of(_keys(ordered)), side == "right"))


def unique_values(x: Tensor, /) -> Tensor:
    """The distinct elements, sorted. Each NaN is distinct."""
    return _Groups(x).values()


def unique_counts(x: Tensor, /) -> UniqueCounts:
    """The distinct elements, and how often each occurs."""
    groups = _Groups(x)
    return UniqueCounts(groups.values(), groups.counts())


def unique_inverse(x: Tensor, /) -> UniqueInverse:
    """The distinct elements, and for each element of `x` its index among them."""
    groups = _Groups(x)
    return UniqueInverse(groups.values(), groups.inverse())


def unique_all(x: Tensor, /) -> UniqueAll:
    """The distinct elements, where each first occurs, the inverse indices and the counts."""
    groups = _Groups(x)
    return UniqueAll(
        groups.values(), groups.order[groups.starts], groups.inverse(), groups.counts()
    )


def isin(x1: Any, x2: Any, /, *, invert: bool = False) -> Tensor:
    """For each element of `x1`, whether it occurs in `x2`."""
    wanted, members = _promoted(x1, x2)
    groups = _Groups(concat([wanted, members], axis=None))
    labels = groups.inverse()
    is_member = zeros(groups.starts.size, dtype=bool_, device=wanted.device)
    is_member[labels[wanted.size :]] = True
    found = is_member[labels[: wanted.size]].reshape(wanted.shape)
    return ~found if invert else found


class _Groups:
    """The runs of equal elements in the sorted, flattened tensor."""

    def __init__(self, x: Tensor) -> None:
        x = as_tensor(x)
        flat = x.reshape(-1)
        self._shape = x.shape
        self.order = argsort(flat)
        self._sorted = flat[self.order]
        self._is_start = ones(flat.size, dtype=bool_, device=x.device)
        self._is_start[1:] = self._sorted[1:] != self._sorted[:-1]
        self.starts = true_positions(self._is_start)

    def values(self) -> Tensor:
        return self._sorted[self.starts]

    def counts(self) -> Tensor:
        return diff(self.starts, append=self.order.size)

    def inverse(self) -> Tensor:
        labels = empty(self.order.size, dtype=int64, device=self.order.device)
        labels[self.order] = cumulative_sum(self._is_start) - 1
        return labels.reshape(self._shape)


def _keys(x: Tensor) -> Tensor:
    return apply(OPERATIONS["sort_key"], x)


def _promoted(*operands: Any) -> list[Tensor]:
    tensors = together(*operands)
    # A Python float means the nearest value of the other side's floating dtype.
    weak = [own if type(own) is float else x for own, x in zip(operands, tensors, strict=True)]
    dtype = tensors[0]._runtime.nearest_dtype(result_type(*weak))
    return [astype(each, dtype, copy=False) for each in tensors]
