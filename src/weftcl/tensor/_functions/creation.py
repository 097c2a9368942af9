"""Making tensors."""

import operator
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import float64, int64
from weftcl.tensor._engine import eager, fusion, host, rewriting
from weftcl.tensor._engine.variable import plain
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._functions.elementwise import where
from weftcl.tensor._functions.indexing import write
from weftcl.tensor._functions.joining import stack
from weftcl.tensor._functions.manipulation import broadcast_to, diagonal
from weftcl.tensor._runtime import transfer
from weftcl.tensor._runtime.device import DeviceLike, get_device
from weftcl.tensor._runtime.runtime import Runtime
from weftcl.tensor._runtime.view import View
from weftcl.tensor._tensor import Tensor, as_tensor, from_host, owning, together, wrap

_SHORT_RANGE = 1 << 12  # that is uploaded sooner than a kernel computes it
_FEW_TENSORS = 64


def asarray(
    obj: Any, /, dtype: Any = None, *, device: DeviceLike = None, copy: bool | None = None
) -> Tensor:
    """A tensor from numbers, nested sequences, an array or a tensor.

    Host data is copied, unless `copy=False` asks to share an array's memory with a CPU device.
    """
    if isinstance(obj, Tensor):
        if dtype is device is None and not (copy or obj._is_scalar):
            return obj
        is_copied = bool(copy) or (copy is None and obj._is_scalar)
        result = astype(obj, obj.dtype if dtype is None else dtype, copy=is_copied, device=device)
        if result is not obj:
            if copy is False:
                raise ValueError(
                    f"cannot avoid a copy from {obj.dtype} on {obj.device} "
                    f"to {result.dtype} on {result.device}"
                )
            result._is_scalar = False
        return result
    if copy is not False and (inner := _first_tensor(obj)) is not None:
        if device is dtype is None and set(map(type, obj)) == {Tensor}:
            return stack(obj)
        place = inner.device if device is None else device
        return stack([asarray(each, dtype, device=place) for each in obj])
    runtime = get_device(device)._runtime
    wanted = None if dtype is None else runtime.checked_dtype(dtype)
    if copy is not False:
        return from_host(obj, runtime, wanted)
    array = np.asarray(obj, wanted, copy=False)
    runtime.checked_dtype(array.dtype)
    if obstacle := host.obstacle_to_sharing(runtime, array):
        raise ValueError(f"cannot avoid a copy: {obstacle}")
    return wrap(host.borrow(runtime, array))


def _first_tensor(obj: Any, depth: int = 0) -> Tensor | None:
    """In a short list, or in a list that begins with one: those are joined on the device."""
    if not isinstance(obj, (list, tuple)) or not 0 < len(obj) <= _FEW_TENSORS:
        return None
    for each in obj:
        if type(each) is Tensor:
            return each
    return _first_tensor(obj[0], depth + 1) if depth < layout.MOST_DIMENSIONS else None


def array(
    obj: Any,
    /,
    dtype: Any = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = True,
    ndmin: int = 0,
) -> Tensor:
    """`asarray`, but a copy by default, with at least `ndmin` dimensions."""
    x = asarray(obj, dtype, device=device, copy=copy)
    return x if x.ndim >= ndmin else x.reshape((1,) * (ndmin - x.ndim) + x.shape)


def copy(x: Any, /) -> Tensor:
    """A tensor with the same values and memory of its own."""
    return asarray(x, copy=True)


def ascontiguousarray(x: Any, /, dtype: Any = None) -> Tensor:
    """`x` in C order with at least one dimension, copied only if need be."""
    return array(x, dtype, copy=None, ndmin=1).contiguous()


def frombuffer(buffer: Any, /, dtype: Any = float, count: int = -1, offset: int = 0) -> Tensor:
    """The bytes as a vector. A buffer that can be written is shared, which takes a CPU device."""
    array = np.frombuffer(buffer, dtype, count, offset)
    return asarray(array, copy=not array.flags.writeable)


def empty(shape: Any, dtype: Any = None, *, device: DeviceLike = None) -> Tensor:
    """A tensor whose contents are undefined."""
    runtime = get_device(device)._runtime
    wanted = runtime.nearest_dtype(float64) if dtype is None else runtime.checked_dtype(dtype)
    sizes = layout.as_shape(shape)
    if prod(sizes) <= eager.SMALL and runtime.is_eager:
        return owning(np.empty(sizes, wanted), runtime)
    return wrap(View.empty(runtime, wanted, sizes))


def full(shape: Any, fill_value: Any, dtype: Any = None, *, device: DeviceLike = None) -> Tensor:
    """A tensor of one value, which gives the dtype unless one is named."""
    if dtype is None:
        own = fill_value if isinstance(fill_value, Tensor) else np.asarray(fill_value)
        dtype = get_device(device)._runtime.nearest_dtype(own.dtype)
    return _filled(empty(shape, dtype, device=device), fill_value)


def _filled(x: Tensor, value: Any) -> Tensor:
    if x._array is not None and type(value) is int and value in (0, 1):
        x._array.fill(value)
        return x
    write(x, (), value.to_device(x.device) if isinstance(value, Tensor) else value)
    return x


def zeros(shape: Any, dtype: Any = None, *, device: DeviceLike = None) -> Tensor:
    """A tensor of zeros."""
    return _filled(empty(shape, dtype, device=device), 0)


def ones(shape: Any, dtype: Any = None, *, device: DeviceLike = None) -> Tensor:
    """A tensor of ones."""
    return _filled(empty(shape, dtype, device=device), 1)


def empty_like(
    x: Tensor, /, dtype: Any = None, *, shape: Any = None, device: DeviceLike = None
) -> Tensor:
    """`empty` with, by default, the shape, dtype and device of `x`."""
    x = as_tensor(x)
    dtype, device = x.dtype if dtype is None else dtype, x.device if device is None else device
    return empty(x.shape if shape is None else shape, dtype, device=device)


def full_like(
    x: Tensor,
    /,
    fill_value: Any,
    dtype: Any = None,
    *,
    shape: Any = None,
    device: DeviceLike = None,
) -> Tensor:
    """`full` with, by default, the shape, dtype and device of `x`."""
    return _filled(empty_like(x, dtype, shape=shape, device=device), fill_value)


def zeros_like(
    x: Tensor, /, dtype: Any = None, *, shape: Any = None, device: DeviceLike = None
) -> Tensor:
    """`zeros` with, by default, the shape, dtype and device of `x`."""
    return full_like(x, 0, dtype, shape=shape, device=device)


def ones_like(
    x: Tensor, /, dtype: Any = None, *, shape: Any = None, device: DeviceLike = None
) -> Tensor:
    """`ones` with, by default, the shape, dtype and device of `x`."""
    return full_like(x, 1, dtype, shape=shape, device=device)


def arange(
    start: Any, /, stop: Any = None, step: Any = 1, dtype: Any = None, *, device: DeviceLike = None
) -> Tensor:
    """Values `step` apart, from `start` up to but not including `stop`."""
    bounds = _numbers(*((0, start, step) if stop is None else (start, stop, step)))
    runtime = get_device(device)._runtime
    is_small = all(type(each) is int and abs(each) < 2**62 for each in bounds) and bounds[2]
    if is_small and dtype is None and not runtime.shares_host_memory:
        values = range(*bounds)
        if len(values) > _SHORT_RANGE:
            return counter(runtime, len(values)) * values.step + values.start
    return adopted(runtime, np.arange(*bounds, dtype=dtype), is_typed=dtype is not None)


def counter(runtime: Runtime, length: int) -> Tensor:
    """The integers below `length`, which take no memory while they are pending."""
    return wrap(fusion.copy_of(rewriting.positions(runtime, (length,), 0), (length,)), runtime)


def linspace(
    start: Any,
    stop: Any,
    /,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    *,
    device: DeviceLike = None,
) -> Any:
    """`num` evenly spaced values; with `retstep`, also their distance."""
    first, last = _numbers(start, stop)
    values, step = np.linspace(first, last, num, endpoint, retstep=True, dtype=dtype)
    result = adopted(get_device(device)._runtime, values, is_typed=dtype is not None)
    return (result, step) if retstep else result


def adopted(runtime: Runtime, array: NDArray[Any], *, is_typed: bool) -> Tensor:
    """From a new array. Where the user has named no dtype, the device's nearest will do."""
    dtype = array.dtype if is_typed else runtime.nearest_dtype(array.dtype)
    if array.size <= eager.SMALL:
        is_own = array.base is None and array.flags.c_contiguous and 0 < array.ndim <= 2
        if is_own and dtype in (float64, int64) and runtime.is_eager:
            return owning(array, runtime)
        return from_host(array, runtime, runtime.checked_dtype(dtype))
    return wrap(transfer.adopt(runtime, array.astype(dtype, copy=False)))


def _numbers(*values: Any) -> list[Any]:
    return [each.tolist() if isinstance(each, Tensor) else plain(each) for each in values]


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: Any = None,
    *,
    device: DeviceLike = None,
) -> Tensor:
    """A matrix with ones on the diagonal `k` places above the main one."""
    result = zeros((n_rows, n_rows if n_cols is None else n_cols), dtype, device=device)
    diagonal(result, k)[...] = 1
    return result


def identity(n: int, dtype: Any = None, *, device: DeviceLike = None) -> Tensor:
    """The square matrix with ones on its diagonal."""
    return eye(n, dtype=dtype, device=device)


def diag(x: Tensor, /, k: int = 0) -> Tensor:
    """A matrix's diagonal `k`, or the matrix that has a vector there."""
    x = as_tensor(x)
    if x.ndim not in (1, 2):
        raise ValueError(f"expected a vector or a matrix, not a tensor of shape {x.shape}")
    if x.ndim == 2:
        return diagonal(x, k)
    result = zeros((x.size + abs(k),) * 2, x.dtype, device=x.device)
    diagonal(result, k)[...] = x
    return result


def meshgrid(*arrays: Tensor, indexing: str = "xy", sparse: bool = False) -> tuple[Tensor, ...]:
    """For each vector, its value at each point of the grid that they span."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    lines = [
        vector.reshape([-1 if axis == own and vector.size else int(axis != own) for axis in axes])
        for own, vector in enumerate(together(*arrays))
    ]
    shape: Sequence[int] = layout.broadcast_shapes(*(each.shape for each in lines))
    return tuple((each if sparse else broadcast_to(each, shape)).clone() for each in lines)


def tril(x: Tensor, /, k: int = 0) -> Tensor:
    """Each matrix with zeros above its diagonal `k`."""
    return where(_is_above(as_tensor(x), operator.index(k)), False, x)


def triu(x: Tensor, /, k: int = 0) -> Tensor:
    """Each matrix with zeros below its diagonal `k`."""
    return where(_is_above(as_tensor(x), operator.index(k) - 1), x, False)


def _is_above(x: Tensor, diagonal: int) -> Tensor:
    if x.ndim < 2:
        raise ValueError(f"a tensor of shape {x.shape} has no diagonal")
    shape = x.shape[-2:]
    rows, columns = (
        wrap(fusion.copy_of(rewriting.positions(x._runtime, shape, axis), shape), x._runtime)
        for axis in (0, 1)
    )
    return columns - rows > diagonal
