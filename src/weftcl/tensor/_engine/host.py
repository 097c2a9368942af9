"""Between NumPy arrays and views: by copying, or by sharing memory on a CPU device."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from weftcl.tensor._dtypes import as_dtype
from weftcl.tensor._engine import elementwise, layout
from weftcl.tensor._engine.fusion import evaluate_readers
from weftcl.tensor._engine.view import View
from weftcl.tensor._runtime.memory import Memory
from weftcl.tensor._runtime.pool import Block
from weftcl.tensor._runtime.runtime import LOCK, Runtime

_CHEAP_READ = 1 << 16  # elements that cost less to read than a kernel that would skip them


def upload(runtime: Runtime, array: NDArray[Any]) -> View:
    dtype = runtime.checked_dtype(array.dtype)
    shape = layout.as_shape(array.shape)
    memory = Memory.holding(runtime, array.astype(dtype, copy=False))
    return View(memory, dtype, shape, layout.dense_strides(shape), 0)


def download(view: View) -> NDArray[Any]:
    """A new array in C order."""
    if view.size == 0:
        return np.empty(view.shape, view.dtype)
    start, stop = view.extent
    if stop - start > max(_CHEAP_READ, 2 * view.size):
        dense = View.empty(view.memory.runtime, view.dtype, view.shape)
        elementwise.copy(dense, view)
        return download(dense)
    itemsize = view.dtype.itemsize
    data = view.memory.read(start * itemsize, (stop - start) * itemsize)
    return np.asarray(_array_over(data, view, view.offset - start), order="C")


def obstacle_to_sharing(runtime: Runtime, array: NDArray[Any]) -> str | None:
    """Why the device cannot work in this array's memory, if it cannot."""
    if not runtime.shares_host_memory:
        return f"{runtime.device} has memory of its own"
    if not array.dtype.isnative:
        return f"the byte order of {array.dtype} is not the machine's"
    if array.size and any(step % array.itemsize for step in (array.ctypes.data, *array.strides)):
        return f"the elements are not aligned to their size of {array.itemsize} bytes"
    return None


def borrow(runtime: Runtime, array: NDArray[Any]) -> View:
    """A view of the array's own memory."""
    if array.size == 0:
        return upload(runtime, array)
    shape = layout.as_shape(array.shape)
    strides = tuple(stride // array.itemsize for stride in array.strides)
    start, stop = layout.extent(shape, strides, 0)
    ascending = np.flip(
        array[None], tuple(axis for axis, step in enumerate(strides, 1) if step < 0)
    )
    span = as_strided(ascending, (stop - start,), (array.itemsize,)).view(np.uint8)
    memory = Memory(runtime, span.size, Block.over(runtime.context, span))
    return View(memory, as_dtype(array.dtype), shape, strides, -start)


def lend(view: View) -> NDArray[Any]:
    """An array over the view's own memory, which must be the host's."""
    if view.size == 0:
        return download(view)
    with LOCK:
        evaluate_readers(view.memory)
        view.memory.runtime.wait()
        return _array_over(np.asarray(_Loan(view.memory)), view, view.offset)


class _Loan:
    """The base of a lent array: the memory counts as exposed for as long as this lives."""

    def __init__(self, memory: Memory) -> None:
        assert memory.block.host is not None
        self.__array_interface__ = memory.block.host.__array_interface__
        self._memory = memory
        memory.exposures += 1

    def __del__(self) -> None:
        self._memory.exposures -= 1


def _array_over(data: NDArray[np.uint8], view: View, offset: int) -> NDArray[Any]:
    itemsize = view.dtype.itemsize
    # An axis of size 1 may have any stride, even one that does not fit a C long.
    steps = zip(view.shape, view.strides, strict=True)
    strides = [stride * itemsize if size > 1 else itemsize for size, stride in steps]
    return np.ndarray(view.shape, view.dtype, data, offset * itemsize, strides)
