"""Events: waiting, callbacks, profiling and user events."""

from weftcl.driver import _native
from weftcl.driver.api import checks, encode
from weftcl.driver.api.enqueue import abandon, failure
from weftcl.driver.core.context import CONTEXTS
from weftcl.driver.core.queue import EVENTS, Event
from weftcl.driver.devices.host import ManualCommand
from weftcl.driver.devices.interface import INTERRUPTED
from weftcl.driver.errors import CLError
from weftcl.opencl import CommandType, EventInfo, ExecutionStatus, ProfilingInfo, Status

_STAMPS = {
    ProfilingInfo.QUEUED: 0,
    ProfilingInfo.SUBMIT: 1,
    ProfilingInfo.START: 2,
    ProfilingInfo.END: 3,
    ProfilingInfo.COMPLETE: 3,
}

_QUERIES: checks.Queries[Event] = {
    EventInfo.COMMAND_QUEUE: lambda event: checks.handle_of(event.queue),
    EventInfo.CONTEXT: lambda event: checks.handle_of(event.context),
    EventInfo.COMMAND_TYPE: lambda event: encode.uint(event.type),
    EventInfo.COMMAND_EXECUTION_STATUS: lambda event: encode.sint(event.command.status()),
    EventInfo.REFERENCE_COUNT: checks.reference_count,
}

clGetEventInfo = checks.info_function(EVENTS, _QUERIES, EventInfo)
clRetainEvent, clReleaseEvent = checks.counting_functions(EVENTS)


def clWaitForEvents(count: int, handles: int) -> None:
    events = checks.read_objects(EVENTS, count, handles, "event_list")
    for event in events[1:]:
        events[0].context.require_own(event.context, "event in event_list")
    worst = 0
    for event in events:
        status = event.command.wait()
        if status == INTERRUPTED:
            for unfinished in events:
                abandon(unfinished.type, unfinished.command)
            return
        worst = worst or status
    if worst:
        raise failure(worst)


def clGetEventProfilingInfo(handle: int, name: int, room: int, value: int, size: int) -> None:
    event = EVENTS[handle]
    if name not in _STAMPS:
        raise CLError(Status.INVALID_VALUE, f"param_name {name:#x} is not a profiling query")
    if not (event.queue and event.queue.timed):
        sentence = "the event is not from a queue with CL_QUEUE_PROFILING_ENABLE"
        raise CLError(Status.PROFILING_INFO_NOT_AVAILABLE, sentence)
    if event.command.status() != ExecutionStatus.COMPLETE:
        raise CLError(Status.PROFILING_INFO_NOT_AVAILABLE, "the event is not complete")
    checks.answer(encode.word(event.command.times()[_STAMPS[name]]), room, value, size)


def clCreateUserEvent(context: int) -> int:
    return Event(CONTEXTS[context], None, CommandType.USER, ManualCommand()).handle


def clSetUserEventStatus(handle: int, bits: int) -> None:
    event, status = EVENTS[handle], _signed(bits)
    if event.queue or not isinstance(event.command, ManualCommand):
        raise CLError(Status.INVALID_EVENT, "the event is not a user event")
    if status > 0:
        sentence = f"execution_status is {status}, not CL_COMPLETE or negative"
        raise CLError(Status.INVALID_VALUE, sentence)
    if not event.command.end(status):
        raise CLError(Status.INVALID_OPERATION, "the status of the event has been set before")


def clSetEventCallback(handle: int, bits: int, notify: int, user_data: int) -> None:
    event, wanted = EVENTS[handle], _signed(bits)
    checks.require(notify, "pfn_notify")
    if not ExecutionStatus.COMPLETE <= wanted <= ExecutionStatus.SUBMITTED:
        sentence = f"{wanted} is not CL_SUBMITTED, CL_RUNNING or CL_COMPLETE"
        raise CLError(Status.INVALID_VALUE, sentence)

    def call_back(status: int) -> None:
        _native.call(notify, handle, status, user_data)
        event.let_go()

    event.hold()
    event.command.on_host().watch(wanted, call_back)


def _signed(bits: int) -> int:
    return bits - 2**64 if bits >> 63 else bits
