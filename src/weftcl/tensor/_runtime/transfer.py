"""Between NumPy arrays and dense runs of device memory."""

from __future__ import annotations

from time import perf_counter
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import uint8
from weftcl.tensor._runtime import cuda, opencl
from weftcl.tensor._runtime.activity import LOGS, report
from weftcl.tensor._runtime.commands import COPY, FILL
from weftcl.tensor._runtime.memory import Memory
from weftcl.tensor._runtime.pool import Block
from weftcl.tensor._runtime.runtime import LOCK, Runtime
from weftcl.tensor._runtime.view import View

_SMALL_BYTES = 1 << 16
_ALIGNMENT = 16  # of the widest element


def upload(runtime: Runtime, array: NDArray[Any]) -> View:
    """A copy of `array`, in C order."""
    with LOCK:
        if runtime.recorder is None or array.size == 0:
            return _upload(runtime, array)
        # A replay must find these values again, whatever the step then writes over them.
        original = constant(runtime, array)
        view = View.empty(runtime, original.dtype, original.shape)
        runtime.submit(COPY, (original, view))
        return view


def constant(runtime: Runtime, array: NDArray[Any]) -> View:
    """A copy that is never written, and so is no part of a step that `jit` records."""
    with LOCK:
        recorder, runtime.recorder = runtime.recorder, None
        try:
            view = _upload(runtime, array)
        finally:
            runtime.recorder = recorder
        view.memory.is_constant = True
        return view


def _upload(runtime: Runtime, array: NDArray[Any]) -> View:
    dtype = runtime.checked_dtype(array.dtype)
    view = View.empty(runtime, dtype, layout.as_shape(array.shape))
    write(view, array)
    return view


def write(view: View, array: Any) -> None:
    """Fill a new, dense view. The backlog keeps its own blocks, and so need not be waited for."""
    if view.size == 0:
        return
    runtime, start = view.memory.runtime, perf_counter()
    if runtime.shares_host_memory:
        runtime.finish()  # for the block's last user
        view.array()[...] = array
    else:
        values: Any = np.ascontiguousarray(array, view.dtype)
        cl.enqueue_copy(runtime.queue, view.memory.block.buffer, values)
    if LOGS:
        report("upload", "", view.nbytes, perf_counter() - start)


def adopt(runtime: Runtime, array: NDArray[Any]) -> View:
    """A view that takes over an array which nothing else refers to, if it can; else a copy."""
    flags = array.flags
    if (
        array.nbytes <= _SMALL_BYTES
        or not (runtime.shares_host_memory and flags.c_contiguous and flags.writeable)
        or (array.base is not None and getattr(array.base, "nbytes", 0) != array.nbytes)
        or not array.dtype.isnative
        or array.ctypes.data % _ALIGNMENT
        or runtime.recorder is not None
    ):
        return upload(runtime, array)
    return over(runtime, array)


def over(runtime: Runtime, array: NDArray[Any]) -> View:
    """A view of a dense array's own memory. A step that `jit` records has not made it."""
    dtype, shape = runtime.checked_dtype(array.dtype), layout.as_shape(array.shape)
    block = Block.over(array.reshape(-1).view(np.uint8)) if array.size else None
    with LOCK:
        recorder, runtime.recorder = runtime.recorder, None
        try:
            memory = Memory(runtime, array.nbytes, block)
        finally:
            runtime.recorder = recorder
    return View(memory, dtype, shape, layout.dense_strides(shape), 0)


def read(view: View) -> NDArray[Any]:
    """A new array in C order, whose values `jit` must assume that the step depends on."""
    with LOCK:
        view.memory.runtime.refuse_replay("it reads a tensor's values")
        return fetch(view)


def fetch(view: View) -> NDArray[Any]:
    """From a device's own memory, all of the view's extent travels. Call with LOCK held."""
    runtime, began = view.memory.runtime, perf_counter()
    if runtime.shares_host_memory or view.size == 0:
        runtime.wait()
        array = view.array().copy()
    else:
        runtime.flush()
        if view.memory.exposures:
            cuda.wait_for(runtime.queue)
        (start, stop), itemsize = view.extent, view.dtype.itemsize
        data = np.empty((stop - start) * itemsize, np.uint8)
        opencl.read(runtime.queue, view.memory.block.buffer, start * itemsize, data)
        runtime.queued = 0
        runtime.wait()
        array = np.asarray(view.array(data, start), order="C")
    if LOGS:
        report("download", "", array.nbytes, perf_counter() - began)
    return array


def resize(memory: Memory, nbytes: int) -> None:
    """Keep the common prefix, and fill what is new with zeros. Call with LOCK held."""
    if memory.exposures:
        raise BufferError("cannot resize a storage while its memory is shared with an array")
    runtime = memory.runtime
    runtime.refuse_replay("it resizes a storage")
    memory.leave_snapshot()
    kept = min(nbytes, memory.nbytes)
    resized = View.empty(runtime, uint8, (nbytes,))
    if kept:
        runtime.submit(COPY, (View(memory, uint8, (kept,), (1,), 0), resized.narrowed(0, 0, kept)))
    if nbytes > kept:
        runtime.submit(FILL, (resized.narrowed(0, kept, nbytes - kept),), (np.uint8(0),))
    runtime.wait()
    memory.block, resized.memory.block = resized.memory.block, memory.block
    memory.has_shrunk |= nbytes < memory.nbytes
    memory.nbytes = nbytes
    runtime.end_epoch()
