"""What every clEnqueue function does with its wait list and its event."""

from weftcl.driver import _native
from weftcl.driver.api import checks
from weftcl.driver.core.queue import EVENTS, Event, Queue
from weftcl.driver.devices.interface import INTERRUPTED, Command, Waits
from weftcl.driver.errors import CLError
from weftcl.opencl import CommandType, Status

_USING_HOST_MEMORY = frozenset(
    {
        CommandType.READ_BUFFER,
        CommandType.READ_BUFFER_RECT,
        CommandType.READ_IMAGE,
        CommandType.WRITE_BUFFER,
        CommandType.WRITE_BUFFER_RECT,
        CommandType.WRITE_IMAGE,
        CommandType.SVM_MEMCPY,
    }
)
_CAUSES = {
    Status.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: "an event that a command waited for failed",
    Status.OUT_OF_RESOURCES: "a kernel faulted, or got no memory to run in",
    Status.INVALID_OPERATION: "a command was abandoned after an interrupt or a fork",
}


def read_waits(queue: Queue, count: int, pointer: int) -> Waits:
    if not count and not pointer:
        return ()
    commands = []
    for handle in checks.read_list(
        count, pointer, "event_wait_list", Status.INVALID_EVENT_WAIT_LIST
    ):
        event = EVENTS.get(handle)
        if event is None:
            sentence = f"{handle:#x} in event_wait_list is no event, or one that has been released"
            raise CLError(Status.INVALID_EVENT_WAIT_LIST, sentence)
        queue.context.require_own(event.context, "event in event_wait_list")
        commands.append(event.command)
    return commands


def publish(queue: Queue, type: int, command: Command, event: int, blocking: int = 0) -> None:
    """End an enqueue: wait if the call blocks, and hand out an event if one is wanted."""
    if blocking and (status := command.wait()):
        if status != INTERRUPTED:
            raise failure(status)
        abandon(type, command)
    if event:
        _native.write_word(event, Event(queue.context, queue, type, command).handle)


def abandon(type: int, command: Command) -> None:
    """An interrupted wait reports success, so that the program sees only its own exception.

    The program may then free its memory, so no transfer may touch that any more.
    """
    if type in _USING_HOST_MEMORY:
        command.cancel()


def failure(status: int, code: int = Status.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) -> CLError:
    return CLError(code, _CAUSES.get(status, f"an event ended with status {status}"))
