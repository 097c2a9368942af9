"""Writing and counting by indices."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import float16, float64, int32, int64
from weftcl.tensor._engine import locate, writes
from weftcl.tensor._functions import device_indexing, indexing, statistics
from weftcl.tensor._functions.creation import arange, zeros
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._functions.elementwise import where
from weftcl.tensor._functions.keys import require_integers
from weftcl.tensor._functions.manipulation import diagonal
from weftcl.tensor._functions.sorting import searchsorted
from weftcl.tensor._functions.with_numpy import call_numpy
from weftcl.tensor._runtime.runtime import LOCK
from weftcl.tensor._tensor import Tensor, as_tensor, together, view_of


def scatter(x: Tensor, axis: int, indices: Any, source: Any) -> None:
    axis = layout.as_axis(axis, x.ndim)
    _, indices = together(x, indices)
    others = [other for other in range(x.ndim) if other != axis]
    if indices.ndim != x.ndim or any(indices.shape[each] > x.shape[each] for each in others):
        raise ValueError(
            f"indices of shape {indices.shape} do not fit a tensor of shape {x.shape} "
            f"along axis {axis}"
        )
    if isinstance(source, Tensor) and source.ndim == indices.ndim:
        source = source[tuple(map(slice, indices.shape))]
    indexing.write(x, _key_along(indices, axis, indices.shape), source)


def put_along_axis(x: Tensor, indices: Any, values: Any, /, axis: int) -> None:
    """Undoes `take_along_axis`, in place."""
    _, indices = together(x, indices)
    if indices.ndim != x.ndim:
        raise ValueError(f"indices of shape {indices.shape} need as many axes as {x.shape}")
    indexing.write(x, _key_along(indices, layout.as_axis(axis, x.ndim), x.shape), values)


def _key_along(indices: Tensor, axis: int, shape: tuple[int, ...]) -> tuple[Tensor, ...]:
    require_integers(indices)
    return tuple(
        indices
        if other == axis
        else arange(size, device=indices.device).reshape(-1, *[1] * (len(shape) - other - 1))
        for other, size in enumerate(shape)
    )


def copyto(dst: Tensor, src: Any, /, *, where: Any = True) -> None:
    """Write `src` over `dst`, everywhere or where a condition holds."""
    if not np.can_cast(
        np.result_type(getattr(src, "dtype", src), dst.dtype), dst.dtype, "same_kind"
    ):
        raise TypeError(f"cannot copy {getattr(src, 'dtype', type(src).__name__)} to {dst.dtype}")
    dst[...] = src if where is True else _chosen(where, src, dst)


def _chosen(condition: Any, source: Any, target: Tensor) -> Tensor:
    return where(condition, astype(together(target, source)[1], target.dtype, copy=False), target)


class Flat:
    """`x.flat`: the elements in C order, to iterate over, read or write."""

    def __init__(self, x: Tensor) -> None:
        self._tensor = x

    def __len__(self) -> int:
        return self._tensor.size

    def __iter__(self) -> Iterator[Tensor]:
        return map(self._tensor.__getitem__, np.ndindex(self._tensor.shape))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self._tensor.reshape(-1).__array__(dtype, copy)

    def __getitem__(self, key: Any) -> Tensor:
        return self._tensor.reshape(-1)[key].clone()

    def __setitem__(self, key: Any, values: Any) -> None:
        """Too few values are repeated, as in NumPy."""
        x = self._tensor
        flat = x.reshape(-1) if x.is_contiguous() else x.clone().reshape(-1)
        if np.ndim(values):
            values, shape = together(x, values)[1], flat[key].shape
            values = values if values.shape == shape else call_numpy(np.resize, values, shape)
        flat[key] = values
        if not x.is_contiguous():
            x[...] = flat.reshape(x.shape)


def put(x: Tensor, indices: Any, values: Any, /) -> None:
    """Write at indices into the flattened tensor."""
    Flat(x)[indices] = values


def place(x: Tensor, mask: Any, values: Any, /) -> None:
    """Write the values, one after another, where the mask holds."""
    Flat(x)[astype(together(x, mask)[1], bool, copy=False).reshape(-1)] = values


def putmask(x: Tensor, mask: Any, values: Any, /) -> None:
    """Where the mask holds, write the value that has the same place."""
    if np.ndim(values) and np.shape(values) != x.shape:
        values = call_numpy(np.resize, together(x, values)[1], x.shape)
    x[...] = _chosen(together(x, mask)[1].reshape(x.shape), values, x)


def fill_diagonal(x: Tensor, value: Any, /) -> None:
    """Write a number or a vector over a matrix's main diagonal."""
    if x.ndim != 2:
        raise ValueError(f"expected a matrix, not a tensor of shape {x.shape}")
    diagonal(x)[...] = value


def unbuffered(ufunc: np.ufunc) -> Callable[[Tensor, Any, Any], None]:
    def at(x: Tensor, key: Any, values: Any, /) -> None:
        """Like `x[key] = f(x[key], values)`, but a repeated index counts each time."""
        items, is_basic = indexing.parts_of(x, key)
        x, operand = together(x, values)
        if not np.can_cast(np.result_type(_weak(values, operand), x.dtype), x.dtype, "same_kind"):
            raise TypeError(f"cannot combine {operand.dtype} into {x.dtype}")
        operand = astype(operand, x.dtype, copy=False)
        is_sum = ufunc in (np.add, np.subtract) and x.dtype.kind != "b" and x.dtype != float16
        with LOCK:
            if x._runtime.shares_host_memory:
                indexing.write_on_host(f"{ufunc.__name__} at", ufunc.at, view_of(x), items, operand)
            elif is_sum and not is_basic:
                device_indexing.add(view_of(x), items, operand if ufunc is np.add else -operand)
            else:
                array = x.numpy()
                key = tuple(each.numpy() if isinstance(each, Tensor) else each for each in items)
                ufunc.at(array, key, operand.numpy())
                x[...] = array

    return at


def _weak(given: Any, tensor: Tensor) -> Any:
    return given if type(given) in (bool, int, float, complex) else tensor.dtype


def bincount(x: Tensor, /, weights: Any = None, minlength: int = 0) -> Tensor:
    """How often each integer from 0 occurs in a vector, or the sum of its weights."""
    x = as_tensor(x)
    if x.dtype.kind not in "biu":
        raise TypeError(f"can count only integers, not {x.dtype}")
    x = astype(x, int64, copy=False)
    if x._runtime.shares_host_memory or x.ndim != 1 or not 0 < x.size < 2**31 or minlength < 0:
        result: Tensor = call_numpy(np.bincount, x, weights, minlength)
        return result
    if int(statistics.min(x)) < 0:
        raise ValueError("cannot count negative integers")
    length = max(int(statistics.max(x)) + 1, minlength)
    if weights is not None:
        totals = zeros(length, x._runtime.nearest_dtype(float64), device=x.device)
        unbuffered(np.add)(totals, x, weights)
        return totals
    counts = zeros(length, int32, device=x.device)
    with LOCK:
        indices = view_of(x.contiguous())
        writes.prepare_to_write(view_of(counts))
        locate.count_each(indices, view_of(counts))
    return astype(counts, int64)


def histogram(
    x: Tensor,
    /,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Any = None,
) -> tuple[Tensor, Tensor]:
    """The count in each bin, and the bins' edges. The last bin includes its right edge."""
    x = as_tensor(x)
    if x._runtime.shares_host_memory or isinstance(bins, str) or weights is not None or not x.size:
        counts, edges = call_numpy(np.histogram, x, bins, range, density, weights)
        return counts, edges
    ends = [statistics.min(x), statistics.max(x)] if range is None and not np.ndim(bins) else []
    sample = np.array([each.item() for each in ends], x.dtype)
    limits = bins.numpy() if isinstance(bins, Tensor) else bins
    _, edges = together(x, np.histogram_bin_edges(sample, limits, range))
    flat, count = x.reshape(-1), edges.size - 1
    places = where(flat == edges[-1], count, searchsorted(edges, flat, "right"))
    counts = bincount(places, minlength=count + 2)[1 : count + 1]
    if density:
        counts = counts / (edges[1:] - edges[:-1]) / statistics.sum(counts)
    return counts, edges
