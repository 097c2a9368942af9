"""Command queues, markers and barriers."""

from weftcl.driver.api import checks, encode
from weftcl.driver.api.enqueue import failure, publish, read_waits
from weftcl.driver.core.context import CONTEXTS
from weftcl.driver.core.device import DEVICES
from weftcl.driver.core.queue import EVENTS, QUEUES, Queue
from weftcl.driver.errors import CLError
from weftcl.opencl import CommandType, QueueInfo, QueueProperty, Status

_OUT_OF_ORDER = QueueProperty.OUT_OF_ORDER_EXEC_MODE_ENABLE
_ON_HOST = _OUT_OF_ORDER | QueueProperty.PROFILING_ENABLE
_ON_DEVICE = QueueProperty.ON_DEVICE | QueueProperty.ON_DEVICE_DEFAULT


def clCreateCommandQueue(context_handle: int, device_handle: int, flags: int) -> int:
    context, device = CONTEXTS[context_handle], DEVICES[device_handle]
    context.require_device(device)
    checks.require_flags(flags, _ON_HOST, "properties")
    return Queue(context, device, flags).handle


def clCreateCommandQueueWithProperties(
    context_handle: int, device_handle: int, pointer: int
) -> int:
    context, device = CONTEXTS[context_handle], DEVICES[device_handle]
    context.require_device(device)
    known = QueueInfo.PROPERTIES, QueueInfo.SIZE
    properties = checks.read_properties(pointer, known, Status.INVALID_VALUE)
    flags = properties.get(QueueInfo.PROPERTIES, 0)
    if flags & QueueProperty.ON_DEVICE and flags & _OUT_OF_ORDER:
        checks.require_flags(flags, _ON_HOST | _ON_DEVICE, "CL_QUEUE_PROPERTIES")
        raise CLError(Status.INVALID_QUEUE_PROPERTIES, "queues on the device are not offered")
    checks.require_flags(flags, _ON_HOST, "CL_QUEUE_PROPERTIES")
    if QueueInfo.SIZE in properties:
        raise CLError(Status.INVALID_VALUE, "only a queue on the device has a CL_QUEUE_SIZE")
    return Queue(context, device, flags, checks.as_given(pointer, properties)).handle


def _size(queue: Queue) -> bytes:
    raise CLError(Status.INVALID_COMMAND_QUEUE, "only a queue on the device has a CL_QUEUE_SIZE")


_QUERIES: checks.Queries[Queue] = {
    QueueInfo.CONTEXT: lambda queue: checks.handle_of(queue.context),
    QueueInfo.DEVICE: lambda queue: checks.handle_of(queue.device),
    QueueInfo.REFERENCE_COUNT: checks.reference_count,
    QueueInfo.PROPERTIES: lambda queue: encode.word(queue.flags),
    QueueInfo.PROPERTIES_ARRAY: lambda queue: encode.words(queue.properties),
    QueueInfo.SIZE: _size,
    QueueInfo.DEVICE_DEFAULT: lambda queue: checks.handle_of(None),
}

clGetCommandQueueInfo = checks.info_function(QUEUES, _QUERIES, QueueInfo)
clRetainCommandQueue, clReleaseCommandQueue = checks.counting_functions(QUEUES)


def clFlush(handle: int) -> None:
    """Commands start as soon as they can."""
    QUEUES[handle]


def clFinish(handle: int) -> None:
    status = QUEUES[handle].stream.finish()
    if status < 0:
        raise failure(status, Status.OUT_OF_RESOURCES)


def clEnqueueMarkerWithWaitList(handle: int, count: int, wait_list: int, event: int) -> None:
    queue = QUEUES[handle]
    command = queue.stream.marker(read_waits(queue, count, wait_list))
    publish(queue, CommandType.MARKER, command, event)


def clEnqueueBarrierWithWaitList(handle: int, count: int, wait_list: int, event: int) -> None:
    queue = QUEUES[handle]
    command = queue.stream.barrier(read_waits(queue, count, wait_list))
    publish(queue, CommandType.BARRIER, command, event)


def clEnqueueMarker(handle: int, event: int) -> None:
    QUEUES[handle]
    checks.require(event, "event")
    clEnqueueMarkerWithWaitList(handle, 0, 0, event)


def clEnqueueBarrier(handle: int) -> None:
    clEnqueueBarrierWithWaitList(handle, 0, 0, 0)


def clEnqueueWaitForEvents(handle: int, count: int, wait_list: int) -> None:
    QUEUES[handle]
    checks.read_objects(EVENTS, count, wait_list, "event_list")
    clEnqueueBarrierWithWaitList(handle, count, wait_list, 0)
