"""DLPack. A CPU device shares memory with the host's libraries, and a GPU with CUDA's."""

import contextlib
from math import prod
from typing import Any

import numpy as np
import pyopencl as cl

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import as_dtype, uint8
from weftcl.tensor._engine import host, pending
from weftcl.tensor._engine.evaluation import evaluate
from weftcl.tensor._functions.creation import asarray
from weftcl.tensor._runtime import capsules, cuda, transfer
from weftcl.tensor._runtime.capsules import CUDA, CUDA_MANAGED, HOST, Elements
from weftcl.tensor._runtime.device import DeviceLike, all_devices, get_device, identify
from weftcl.tensor._runtime.memory import Memory
from weftcl.tensor._runtime.pool import Block
from weftcl.tensor._runtime.runtime import LOCK, Device, Runtime
from weftcl.tensor._runtime.view import View
from weftcl.tensor._tensor import Tensor, lent, wrap

_OPENCL = 4  # kDLOpenCL
_NO_STREAM = -1
_MOST_RETIRED, _MOST_RETIRED_BYTES = 64, 1 << 28  # of dropped arrays that kernels may still use


def device_of(x: Tensor) -> tuple[int, int]:
    if x._runtime.shares_host_memory:
        return HOST
    ordinal = cuda.ordinal_of(x.device.cl_device)
    return (_OPENCL, identify(x.device)[1]) if ordinal is None else (CUDA, ordinal)


def export(
    x: Tensor,
    /,
    *,
    stream: Any = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    own = device_of(x)
    wanted = tuple(dl_device or own)
    if wanted == own and own[0] == CUDA:
        elements = _lend_on_gpu(x.clone() if copy else x, stream)
        return capsules.write(elements, own[1], max_version, is_copy=bool(copy))
    if stream is not None:
        raise ValueError(f"only CUDA has streams, so stream must be None, not {stream!r}")
    if wanted != HOST:
        raise BufferError(f"a tensor on {x.device} cannot go to that device: ask for 'cpu'")
    shares = x._runtime.shares_host_memory and not copy
    if copy is False and not shares:
        raise BufferError(f"cannot avoid a copy: {x.device} has memory of its own")
    if shares:
        return lent(x).__dlpack__(max_version=max_version)
    # NumPy flags a capsule as a copy only if it makes that copy itself.
    return np.asarray(x).__dlpack__(max_version=max_version, copy=True)


def from_dlpack(x: Any, /, *, device: DeviceLike = None, copy: bool | None = None) -> Tensor:
    """A tensor from another library's array, in the same memory if the device can and not `copy`.

    An array on a GPU stays there by default. One on the host goes to the current device.
    """
    if isinstance(x, Tensor):
        return asarray(x[...], device=device, copy=copy)
    source = tuple(x.__dlpack_device__())
    candidates = (get_device(), *all_devices()) if device is None else (get_device(device),)
    if (gpu := next((each for each in candidates if _holds(each, source)), None)) is not None:
        shared = wrap(_borrow_on_gpu(gpu._runtime, x))
        return shared.clone() if copy else shared
    runtime = get_device(device)._runtime
    is_on_host = source == HOST
    array = np.from_dlpack(x) if is_on_host else np.from_dlpack(x, device="cpu", copy=copy)
    runtime.checked_dtype(array.dtype)
    obstacle = host.obstacle_to_sharing(runtime, array)
    if obstacle and copy is False:
        raise BufferError(f"cannot avoid a copy: {obstacle}")
    is_shared = is_on_host and not obstacle and not copy
    return wrap(host.borrow(runtime, array) if is_shared else transfer.upload(runtime, array))


def lend_buffer(
    queue: cl.CommandQueue, buffer: cl.Buffer, /, dtype: Any = uint8, shape: Any = None
) -> Any:
    """A pyopencl buffer on WeftCL's GPU, as an object for another library's `from_dlpack`.

    That library's stream then follows the queue's commands so far. Keep the buffer until the
    stream's work on it has ended.
    """
    dtype = as_dtype(dtype)
    sizes = layout.as_shape(buffer.size // dtype.itemsize if shape is None else shape)
    if prod(sizes) * dtype.itemsize > buffer.size:
        raise ValueError(f"shape {sizes} of {dtype} does not fit a buffer of {buffer.size} bytes")
    elements = Elements(0, dtype, sizes, layout.dense_strides(sizes), True, buffer)
    return _LentBuffer(queue, buffer, elements)


def borrow_buffer(queue: cl.CommandQueue, x: Any, /) -> cl.Buffer:
    """A pyopencl buffer in the memory of another library's dense array, on WeftCL's GPU.

    The queue's later commands follow that library's work so far. Keep the buffer until they end.
    """
    if tuple(x.__dlpack_device__()) not in _names_of(queue.device):
        raise BufferError(f"the array is not on {queue.device.name}, as a GPU of WeftCL's")
    address, dtype, shape, strides, is_writable, owner = capsules.read(x, cuda.DEFAULT_STREAM)
    if 0 in shape or not (is_writable and layout.is_dense(shape, strides)):
        raise BufferError("a buffer needs an array that is writable, in C order and not empty")
    cuda.wait_for(queue)
    return cuda.ForeignBuffer(queue, address, prod(shape) * dtype.itemsize, owner)


class _LentBuffer:
    def __init__(self, queue: cl.CommandQueue, buffer: cl.Buffer, elements: Elements) -> None:
        if not (names := _names_of(queue.device)):
            raise BufferError(f"{queue.device.name} is not a GPU of WeftCL's")
        self._queue, self._buffer, self._elements, self._device = queue, buffer, elements, names[0]

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: Any = None,
        dl_device: Any = None,
        copy: Any = None,
    ) -> Any:
        if copy or tuple(dl_device or self._device) != self._device:
            raise BufferError("a lent buffer can be neither copied nor moved")
        address = cuda.address_of(self._queue, self._buffer)
        _signal(self._queue, stream)
        elements = self._elements._replace(address=address)
        return capsules.write(elements, self._device[1], max_version)


class _Loan:
    """Keeps memory alive for another library, whose last kernels may outlast its array."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        memory.expose(1)

    def __del__(self) -> None:
        self._memory.expose(-1)
        with contextlib.suppress(RuntimeError):  # After a fault or a fork, nothing runs.
            cuda.wait_for(self._memory.runtime.queue)


def _names_of(device: cl.Device) -> list[tuple[int, int]]:
    ordinal = cuda.ordinal_of(device)
    return [] if ordinal is None else [(CUDA, ordinal), (CUDA_MANAGED, ordinal)]


def _holds(device: Device, source: tuple[int, ...]) -> bool:
    return source != HOST and source in _names_of(device.cl_device)


def _signal(queue: cl.CommandQueue, stream: Any) -> None:
    if stream is not None and (type(stream) is not int or (stream < 1 and stream != _NO_STREAM)):
        raise ValueError(f"stream must be None, -1 or a CUDA stream from 1 on, not {stream!r}")
    if stream != _NO_STREAM:
        cuda.signal(queue, stream or cuda.DEFAULT_STREAM)


def _lend_on_gpu(x: Tensor, stream: Any) -> Elements:
    runtime = x._runtime
    with LOCK:
        view = evaluate(x)
        memory = view.memory
        pending.evaluate_readers(memory)
        runtime.refuse_replay("it shares memory with an array")
        runtime.flush()
        if memory.exposures:
            cuda.wait_for(runtime.queue)
        start = cuda.address_of(runtime.queue, memory.block.buffer)
        _signal(runtime.queue, stream)
        address = start + view.offset * view.dtype.itemsize if view.size else 0
        is_writable = memory.is_writable and not layout.may_repeat_elements(
            view.shape, view.strides
        )
        loan = _Loan(memory)
    return Elements(address, view.dtype, view.shape, view.strides, is_writable, loan)


def _borrow_on_gpu(runtime: Runtime, x: Any) -> View:
    """Each command on the view will follow the default stream, which now follows the array's."""
    address, dtype, shape, strides, is_writable, owner = capsules.read(x, cuda.DEFAULT_STREAM)
    dtype, shape = runtime.checked_dtype(dtype), layout.as_shape(shape)
    if 0 in shape:
        return View.empty(runtime, dtype, shape)
    if address % dtype.itemsize:
        raise BufferError(f"the elements are not aligned to their size of {dtype.itemsize} bytes")
    start, stop = layout.extent(shape, strides, 0)
    size = (stop - start) * dtype.itemsize
    with LOCK:
        sizes = [block.capacity for block in runtime.pool.retired]
        if len(sizes) > _MOST_RETIRED or sum(sizes) > _MOST_RETIRED_BYTES:
            runtime.finish()
        buffer = cuda.ForeignBuffer(runtime.queue, address + start * dtype.itemsize, size, owner)
        block = Block(size, buffer, None, is_pooled=False)
        memory = Memory.borrowed(runtime, block, is_writable=is_writable)
    return View(memory, dtype, shape, strides, -start)
