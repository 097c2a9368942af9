"""Launching kernels."""

from weftcl.driver import _native
from weftcl.driver._native import read_range
from weftcl.driver.api import checks, encode
from weftcl.driver.api.buffers import find_buffer
from weftcl.driver.api.enqueue import publish, read_waits
from weftcl.driver.core.kernel import KERNELS
from weftcl.driver.core.queue import QUEUES
from weftcl.driver.errors import CLError
from weftcl.opencl import CommandType, Status


def clEnqueueNDRangeKernel(
    queue_handle: int,
    handle: int,
    dimensions: int,
    offset: int,
    global_size: int,
    local_size: int,
    count: int,
    wait_list: int,
    event: int,
    type: int = CommandType.NDRANGE_KERNEL,
) -> None:
    queue, kernel = QUEUES[queue_handle], KERNELS[handle]
    if kernel.context is not queue.context:
        queue.context.require_own(kernel.context, "kernel")
    waits = read_waits(queue, count, wait_list) if count or wait_list else ()
    prepared = kernel.prepare(queue.device, read_range(dimensions, offset, global_size, local_size))
    if prepared is None:
        publish(queue, type, queue.stream.share((), type, 0, waits), event)
        return
    command = queue.stream.launch(prepared, waits, event != 0)
    if command is not None:
        publish(queue, type, command, event)


def clEnqueueTask(queue: int, kernel: int, count: int, wait_list: int, event: int) -> None:
    one, _owner = _native.allocate(8)
    _native.write_word(one, 1)
    clEnqueueNDRangeKernel(queue, kernel, 1, 0, one, one, count, wait_list, event, CommandType.TASK)


def clEnqueueNativeKernel(handle: int, function: int, pointer: int, size: int, *rest: int) -> None:
    buffer_count, buffer_list, place_list, count, wait_list, event = rest
    queue = QUEUES[handle]
    checks.require(function, "user_func")
    if bool(pointer) != bool(size):
        raise CLError(Status.INVALID_VALUE, f"args is {pointer:#x}, but cb_args is {size}")
    handles = checks.read_list(buffer_count, buffer_list, "mem_list", Status.INVALID_VALUE)
    places = checks.read_list(buffer_count, place_list, "args_mem_loc", Status.INVALID_VALUE)
    if not queue.device.facts.is_host:
        raise CLError(Status.INVALID_OPERATION, f"{queue.device.facts.name} runs no native kernels")
    arguments, storages = bytearray(_native.read(pointer, size)), []
    for buffer, place in zip(handles, places, strict=True):
        offset = place - pointer
        if not 0 <= offset <= size - 8:
            raise CLError(Status.INVALID_VALUE, "an entry of args_mem_loc points outside args")
        if buffer:
            storages.append(find_buffer(queue.context, buffer).storage)
        arguments[offset : offset + 8] = encode.word(buffer and storages[-1].address)
    waits = read_waits(queue, count, wait_list)
    command = queue.stream.call_native(function, bytes(arguments), storages, waits)
    publish(queue, CommandType.NATIVE_KERNEL, command, event)
