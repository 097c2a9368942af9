"""Commands of the native scheduler: the CPU's own, user events, and stand-ins for a GPU's."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from weftcl.driver import _native
from weftcl.driver.devices.interface import Command
from weftcl.opencl import Status

if TYPE_CHECKING:
    from weftcl.driver._native import CommandCapsule, QueueCapsule


class HostCommand(Command):
    __slots__ = ("_queue", "capsule")

    def __init__(self, capsule: "CommandCapsule", queue: "QueueCapsule | None" = None) -> None:
        self.capsule = capsule
        self._queue = queue

    def status(self) -> int:
        return _native.status(self.capsule)

    def wait(self) -> int:
        status = _native.wait(self.capsule)
        if status < 0 and self._queue is not None:
            _native.forgive(self._queue)
        return status

    def cancel(self) -> None:
        if _native.cancel(self.capsule, Status.INVALID_OPERATION):
            # The command keeps its place in the queue, but nobody need wait for its turn.
            self.capsule = _native.new_user_command()
            _native.end(self.capsule, Status.INVALID_OPERATION)

    def times(self) -> tuple[int, int, int, int]:
        return _native.times(self.capsule)

    def on_host(self) -> "HostCommand":
        return self

    def watch(self, status: int, function: Callable[[int], object]) -> None:
        """Call `function` on the callback thread once `status` is reached, or the command fails."""
        _native.watch(self.capsule, status, function)


class ManualCommand(HostCommand):
    """Ends when it is told to."""

    __slots__ = ()

    def __init__(self) -> None:
        super().__init__(_native.new_user_command())

    def end(self, status: int) -> bool:
        """False if it had ended already."""
        return bool(_native.end(self.capsule, status))
