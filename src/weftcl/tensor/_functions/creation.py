"""Making tensors."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weftcl.tensor._dtypes import float64
from weftcl.tensor._engine import host, layout
from weftcl.tensor._engine.view import View
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._functions.elementwise import where
from weftcl.tensor._runtime.device import DeviceLike, get_device
from weftcl.tensor._runtime.runtime import Runtime
from weftcl.tensor._tensor import Tensor, as_tensor, together, view_of, wrap


def asarray(
    obj: Any, /, *, dtype: Any = None, device: DeviceLike = None, copy: bool | None = None
) -> Tensor:
    """A tensor from numbers, nested sequences, an array or a tensor.

    Host data is copied, unless `copy=False` asks to share an array's memory with a CPU device.
    """
    if isinstance(obj, Tensor):
        result = astype(obj, obj.dtype if dtype is None else dtype, copy=bool(copy), device=device)
        if copy is False and result is not obj:
            raise ValueError(
                f"cannot avoid a copy from {obj.dtype} on {obj.device} "
                f"to {result.dtype} on {result.device}"
            )
        return result
    runtime = get_device(device)._runtime
    wanted = None if dtype is None else runtime.checked_dtype(dtype)
    if copy is False:
        array = np.asarray(obj, wanted, copy=False)
        runtime.checked_dtype(array.dtype)
        if obstacle := host.obstacle_to_sharing(runtime, array):
            raise ValueError(f"cannot avoid a copy: {obstacle}")
        return wrap(host.borrow(runtime, array))
    if np.ma.is_masked(obj):
        raise TypeError("a tensor has no mask: fill the masked array's gaps first")
    array = np.asarray(obj, wanted)
    return _uploaded(runtime, array, is_typed=dtype is not None or hasattr(obj, "dtype"))


def _uploaded(runtime: Runtime, array: NDArray[Any], *, is_typed: bool) -> Tensor:
    """Where the user has named no dtype, a device without double precision takes single."""
    dtype = array.dtype if is_typed else runtime.nearest_dtype(array.dtype)
    return wrap(host.upload(runtime, array.astype(dtype, copy=False)))


def empty(shape: Any, *, dtype: Any = None, device: DeviceLike = None) -> Tensor:
    """A tensor whose contents are undefined."""
    runtime = get_device(device)._runtime
    wanted = runtime.nearest_dtype(float64) if dtype is None else runtime.checked_dtype(dtype)
    return wrap(View.empty(runtime, wanted, layout.as_shape(shape)))


def full(shape: Any, fill_value: Any, *, dtype: Any = None, device: DeviceLike = None) -> Tensor:
    """A tensor of one value, which gives the dtype unless one is named."""
    if dtype is None:
        dtype = get_device(device)._runtime.nearest_dtype(np.asarray(fill_value).dtype)
    return empty(shape, dtype=dtype, device=device).copy_(fill_value)


def zeros(shape: Any, *, dtype: Any = None, device: DeviceLike = None) -> Tensor:
    """A tensor of zeros."""
    return full(shape, 0.0, dtype=dtype, device=device)


def ones(shape: Any, *, dtype: Any = None, device: DeviceLike = None) -> Tensor:
    """A tensor of ones."""
    return full(shape, 1.0, dtype=dtype, device=device)


def empty_like(x: Tensor, /, *, dtype: Any = None, device: DeviceLike = None) -> Tensor:
    """`empty` with the shape of `x`, and by default its dtype and device."""
    x = as_tensor(x)
    dtype, device = x.dtype if dtype is None else dtype, x.device if device is None else device
    return empty(x.shape, dtype=dtype, device=device)


def full_like(
    x: Tensor, /, fill_value: Any, *, dtype: Any = None, device: DeviceLike = None
) -> Tensor:
    """`full` with the shape of `x`, and by default its dtype and device."""
    return empty_like(x, dtype=dtype, device=device).copy_(fill_value)


def zeros_like(x: Tensor, /, *, dtype: Any = None, device: DeviceLike = None) -> Tensor:
    """`zeros` with the shape of `x`, and by default its dtype and device."""
    return full_like(x, 0, dtype=dtype, device=device)


def ones_like(x: Tensor, /, *, dtype: Any = None, device: DeviceLike = None) -> Tensor:
    """`ones` with the shape of `x`, and by default its dtype and device."""
    return full_like(x, 1, dtype=dtype, device=device)


def arange(
    start: Any,
    /,
    stop: Any = None,
    step: Any = 1,
    *,
    dtype: Any = None,
    device: DeviceLike = None,
) -> Tensor:
    """Values `step` apart, from `start` up to but not including `stop`."""
    bounds = _numbers(*((0, start, step) if stop is None else (start, stop, step)))
    array = np.arange(*bounds, dtype=dtype)
    return _uploaded(get_device(device)._runtime, array, is_typed=dtype is not None)


def linspace(
    start: Any,
    stop: Any,
    /,
    num: int,
    *,
    dtype: Any = None,
    device: DeviceLike = None,
    endpoint: bool = True,
) -> Tensor:
    """`num` evenly spaced values."""
    first, last = _numbers(start, stop)
    array = np.linspace(first, last, num, endpoint=endpoint, dtype=dtype)
    return _uploaded(get_device(device)._runtime, array, is_typed=dtype is not None)


def _numbers(*values: Any) -> list[Any]:
    return [each.item() if isinstance(each, Tensor) else each for each in values]


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: Any = None,
    device: DeviceLike = None,
) -> Tensor:
    """A matrix with ones on the diagonal `k` places above the main one."""
    result = zeros((n_rows, n_rows if n_cols is None else n_cols), dtype=dtype, device=device)
    corner = view_of(result[max(-k, 0) :, max(k, 0) :])
    wrap(corner.restrided((min(corner.shape),), (result.shape[1] + 1,))).fill_(1)
    return result


def meshgrid(*arrays: Tensor, indexing: str = "xy") -> tuple[Tensor, ...]:
    """For each vector, its value at each point of the grid that they span."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    vectors = [view_of(each.reshape(-1)) for each in together(*arrays)]
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    shape = [vectors[axis].size for axis in axes]
    return tuple(
        wrap(vector.restrided(shape, [vector.strides[0] * (axis == own) for axis in axes])).clone()
        for own, vector in enumerate(vectors)
    )


def tril(x: Tensor, /, *, k: int = 0) -> Tensor:
    """Each matrix with zeros above its diagonal `k`."""
    return where(_is_above(as_tensor(x), operator.index(k)), False, x)


def triu(x: Tensor, /, *, k: int = 0) -> Tensor:
    """Each matrix with zeros below its diagonal `k`."""
    return where(_is_above(as_tensor(x), operator.index(k) - 1), x, False)


def _is_above(x: Tensor, diagonal: int) -> Tensor:
    if x.ndim < 2:
        raise ValueError(f"a tensor of shape {x.shape} has no diagonal")
    rows, columns = (arange(size, device=x.device) for size in x.shape[-2:])
    return columns - rows[:, None] > diagonal
