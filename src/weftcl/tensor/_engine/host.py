"""NumPy's side of a tensor: copies, shared memory, and library routines that work in it."""

import threading
import weakref
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import as_dtype
from weftcl.tensor._engine import elementwise
from weftcl.tensor._engine.expression import Node, Trace
from weftcl.tensor._runtime import transfer
from weftcl.tensor._runtime.activity import report
from weftcl.tensor._runtime.commands import HostCall, quietly
from weftcl.tensor._runtime.memory import Memory
from weftcl.tensor._runtime.pool import Block
from weftcl.tensor._runtime.runtime import LOCK, Command, Runtime
from weftcl.tensor._runtime.view import View

_CHEAP_READ = 1 << 16  # elements that cost less to read than a kernel that would skip them
_CHEAP_COPY = 1 << 16  # bytes
_FEW_READS = 2  # that cost less than a launch and one read
_THREAD_WORK = 1 << 16  # elements that are worth starting a thread for


def download(view: View) -> NDArray[Any]:
    """A new array in C order."""
    return transfer.read(_compact(view))


def _compact(view: View) -> View:
    """The view, or a dense copy if much else would travel with its elements."""
    if view.memory.runtime.shares_host_memory:
        return view
    start, stop = view.extent
    if stop - start <= max(_CHEAP_READ, 2 * view.size):
        return view
    with LOCK:
        return elementwise.copied(view)


def number_of(node: Node) -> Any:
    """A single value, by reading the few that it is made from. None if it needs its kernel.

    A test such as `error < limit` thus costs no launch, and no build.
    """
    trace = Trace(node)
    loops = [each.loop for each in trace.nodes]
    if (
        trace.windows
        or not 0 < len(trace.views) <= _FEW_READS
        or not all(each.host for each in loops)
    ):
        return None
    if any(type(view) is not View for view in trace.views):
        return None
    arrays, numbers = map(transfer.read, trace.views), iter(trace.scalars)
    values: list[Any] = []
    for head, *operands in trace.steps:
        if isinstance(head, str):
            values.append(next(arrays if head == "view" else numbers))
        else:
            result = quietly(head.host, *[values[each] for each in operands])
            values.append(quietly(np.asarray, result, head.dtype))
    return values[-1][()]


def snapshot(view: View) -> NDArray[Any]:
    """A read-only array of the present values. It shares memory until the tensor is written."""
    memory, runtime = view.memory, view.memory.runtime
    # A write will have to copy all the memory, so most of it must be wanted.
    is_cheaper = view.nbytes >= max(_CHEAP_COPY, memory.nbytes // 2) and view.is_dense
    if not (is_cheaper and runtime.shares_host_memory) or memory.exposures:
        array = download(view)
        array.flags.writeable = False
        return array
    with LOCK:
        runtime.refuse_replay("it reads a tensor's values")
        runtime.wait()
        holder = memory.snapshot and memory.snapshot()
        holder = holder or _Snapshot(memory)
        memory.snapshot = weakref.ref(holder)
        return view.array(np.asarray(holder))


class _Snapshot:
    """The base of read-only arrays. `Memory.leave_snapshot` hands it the block for good."""

    def __init__(self, memory: Memory) -> None:
        interface = memory.block.host.__array_interface__
        self.__array_interface__ = interface | {"data": (interface["data"][0], True)}
        self.memory = memory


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
        return transfer.upload(runtime, array)
    shape = layout.as_shape(array.shape)
    strides = tuple(stride // array.itemsize for stride in array.strides)
    start, stop = layout.extent(shape, strides, 0)
    ascending = np.flip(
        array[None], tuple(axis for axis, step in enumerate(strides, 1) if step < 0)
    )
    span = as_strided(ascending, (stop - start,), (array.itemsize,)).view(np.uint8)
    memory = Memory.borrowed(runtime, Block.over(span), is_writable=span.flags.writeable)
    return View(memory, as_dtype(array.dtype), shape, strides, -start)


def lend(view: View) -> NDArray[Any]:
    """An array over the view's own memory, which no pending work may read. Call with LOCK held."""
    runtime = view.memory.runtime
    runtime.refuse_replay("it shares memory with an array")
    view.memory.leave_snapshot()
    runtime.wait()
    array = view.array(np.asarray(_Loan(view.memory)))
    if layout.may_repeat_elements(view.shape, view.strides):
        array.flags.writeable = False
    return array


class _Loan:
    """The base of a lent array: the memory counts as exposed for as long as this lives."""

    def __init__(self, memory: Memory) -> None:
        self.__array_interface__ = memory.block.host.__array_interface__
        self._memory = memory
        memory.expose(1)

    def __del__(self) -> None:
        self._memory.expose(-1)


def call(label: str, function: Callable[..., Any], views: Sequence[View]) -> None:
    """Submit a function that writes to arrays over the views, on a device in the host's memory."""
    with LOCK:
        views[0].memory.runtime.submit(HostCall(label, function), views)


def compute(
    label: str,
    function: Callable[..., Sequence[Any]],
    views: Sequence[View],
    *,
    has_fixed_shapes: bool = True,
) -> list[View]:
    """The arrays that a function makes from the views, at once, so that it may raise errors.

    It reads a CPU device's own memory, and large results become device memory with no copy. With
    any other device, operands and results travel.
    """
    runtime = views[0].memory.runtime
    with LOCK:
        views = list(map(_compact, views))
        arrays, start = _arrays_of(views), perf_counter()
        results = [_fitting(runtime, each) for each in quietly(function, *arrays)]
        report("kernel", label, 0, perf_counter() - start)
        if runtime.recorder is None:
            return [_taken(runtime, each, arrays) for each in results]
        if not has_fixed_shapes:
            runtime.refuse_replay(f"the shape of {label} depends on values")
        outputs = [View.empty(runtime, as_dtype(each.dtype), each.shape) for each in results]
        for output, result in zip(outputs, results, strict=True):
            transfer.write(output, result)
        runtime.recorder.submitted(_Computation(label, function, len(views)), views + outputs, ())
        return outputs


class _Computation(Command):
    """`compute` in a replay: the function of the first `count` views goes to the others."""

    may_fail = True

    def __init__(self, label: str, function: Callable[..., Sequence[Any]], count: int) -> None:
        self.label, self._function, self._count = label, function, count

    def run(self, views: Sequence[View], scalars: Sequence[Any]) -> None:
        results = quietly(self._function, *_arrays_of(views[: self._count]))
        for output, result in zip(views[self._count :], results, strict=True):
            transfer.write(output, result)


def _arrays_of(views: Sequence[View]) -> list[NDArray[Any]]:
    runtime = views[0].memory.runtime
    if not runtime.shares_host_memory:
        return list(map(transfer.fetch, views))
    runtime.wait()
    return [view.array() for view in views]


def attempt(label: str, function: Callable[..., None], *views: View) -> None:
    """Call a function that may raise an error for the values. Unlike a read, it can be replayed."""

    def run(*arrays: Any) -> list[Any]:
        function(*arrays)
        return []

    compute(label, run, views)


def _fitting(runtime: Runtime, result: Any) -> NDArray[Any]:
    array = np.asarray(result)
    return array if runtime.has_double else array.astype(runtime.nearest_dtype(array.dtype))


def _taken(runtime: Runtime, result: NDArray[Any], operands: Sequence[NDArray[Any]]) -> View:
    if result.nbytes <= _CHEAP_COPY or any(np.may_share_memory(result, each) for each in operands):
        return transfer.upload(runtime, result)
    return transfer.adopt(runtime, result)


def threads_for(runtime: Runtime, elements: int, pieces: int) -> int:
    return max(1, min(runtime.device.compute_units, elements // _THREAD_WORK, pieces))


def in_threads(function: Callable[[slice], Any], length: int, count: int) -> None:
    """Call a function that releases the GIL on `count` even parts of a range, side by side."""
    cuts = [length * part // count for part in range(count + 1)]
    errors: list[BaseException] = []

    def work(part: int) -> None:
        try:
            quietly(function, slice(cuts[part], cuts[part + 1]))
        except BaseException as error:
            errors.append(error)

    threads = [threading.Thread(target=work, args=(part,)) for part in range(1, count)]
    for thread in threads:
        thread.start()
    work(0)
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]
