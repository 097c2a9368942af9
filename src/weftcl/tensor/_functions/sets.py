"""Distinct elements and membership."""

from typing import Any, NamedTuple

import numpy as np

from weftcl.tensor._dtypes import bool_, int64
from weftcl.tensor._engine import eager
from weftcl.tensor._functions.creation import empty, full_like, ones
from weftcl.tensor._functions.elementwise import isnan, minimum
from weftcl.tensor._functions.scans import cumulative_sum, diff
from weftcl.tensor._functions.sorting import argsort, promoted, searchsorted, sort
from weftcl.tensor._functions.statistics import flatnonzero
from weftcl.tensor._functions.with_numpy import call_numpy
from weftcl.tensor._tensor import Tensor, as_tensor

_FEW_MEMBERS = 8  # that are compared one by one, in one kernel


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


def unique_values(x: Tensor, /) -> Tensor:
    """The distinct elements, sorted. Each NaN is distinct."""
    return _Groups(x).values


def unique_counts(x: Tensor, /) -> UniqueCounts:
    """The distinct elements, and how often each occurs."""
    groups = _Groups(x)
    return UniqueCounts(groups.values, groups.counts())


def unique_inverse(x: Tensor, /) -> UniqueInverse:
    """The distinct elements, and for each element of `x` its index among them."""
    groups = _Groups(x, keeps_order=True)
    return UniqueInverse(groups.values, groups.inverse())


def unique_all(x: Tensor, /) -> UniqueAll:
    """The distinct elements, where each first occurs, the inverse indices and the counts."""
    groups = _Groups(x, keeps_order=True)
    return UniqueAll(groups.values, groups.firsts(), groups.inverse(), groups.counts())


def unique(
    x: Tensor,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
) -> Any:
    """The distinct elements, or slices along an axis, followed by what else is asked for."""
    x, asked = as_tensor(x), (return_index, return_inverse, return_counts)
    if axis is not None or x.dtype.kind == "c" or eager.small_array(x) is not None:
        return call_numpy(np.unique, x, *asked, axis, equal_nan=equal_nan)
    groups = _Groups(x, keeps_order=return_index or return_inverse, equal_nan=equal_nan)
    extras = zip((groups.firsts, groups.inverse, groups.counts), asked, strict=True)
    return (
        (groups.values, *(f() for f, wanted in extras if wanted)) if any(asked) else groups.values
    )


def isin(x1: Any, x2: Any, /, assume_unique: bool = False, invert: bool = False) -> Tensor:
    """For each element of `x1`, whether it occurs in `x2`."""
    wanted, members = promoted(x1, x2)
    members = members.reshape(-1)
    if members.size <= _FEW_MEMBERS:
        found = wanted == members[0] if members.size else full_like(wanted, False, bool_)
        for index in range(1, members.size):
            found = found | (wanted == members[index])
    elif wanted.dtype.kind != "f" and (
        wanted._runtime.shares_host_memory or wanted.dtype.kind == "c"
    ):
        found = call_numpy(np.isin, wanted, members, has_fixed_shapes=True)  # by a table
    else:
        members = sort(members)
        found = members[minimum(searchsorted(members, wanted), members.size - 1)] == wanted
    return ~found if invert else found


class _Groups:
    """The runs of equal elements in the sorted, flattened tensor."""

    def __init__(self, x: Tensor, *, keeps_order: bool = False, equal_nan: bool = False) -> None:
        x = as_tensor(x)
        flat = x.reshape(-1)
        self._shape = x.shape
        if keeps_order:
            self._order = argsort(flat)
        ordered = flat[self._order] if keeps_order else sort(flat)
        differs = ordered[1:] != ordered[:-1]
        if equal_nan and x.dtype.kind == "f":
            differs = differs & ~isnan(ordered[:-1])
        self._is_start = ones(flat.size, bool_, device=x.device)
        self._is_start[1:] = differs
        self._starts = flatnonzero(self._is_start)
        self.values = ordered[self._starts]

    def firsts(self) -> Tensor:
        return self._order[self._starts]

    def counts(self) -> Tensor:
        return diff(self._starts, append=self._is_start.size)

    def inverse(self) -> Tensor:
        labels = empty(self._order.size, int64, device=self._order.device)
        labels[self._order] = cumulative_sum(self._is_start) - 1
        return labels.reshape(self._shape)
