"""Queues on the native thread pool."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from weftcl.driver import _native
from weftcl.driver._native import submit
from weftcl.driver.devices.cpu import work
from weftcl.driver.devices.host import HostCommand
from weftcl.driver.devices.interface import Command, Launch, Place, Stream, Waits
from weftcl.driver.devices.storage import Storage
from weftcl.protocol.kernel import Size

_AFTER_ALL, _BARRIER, _TIMED, _TRACKED = 1, 2, 4, 8

Epilogue = Callable[[int], int]


class Prepared(NamedTuple):
    work: bytes | Callable[[], tuple[bytes, Epilogue]]
    """For a launch that needs memory of its own each time, this is what makes the work."""
    launch: Launch


class CpuStream(Stream):
    def __init__(self, threads: int, in_order: bool, timed: bool) -> None:
        self._queue = _native.new_queue()
        self._threads = threads
        self._in_order = in_order
        self._flags = in_order * _AFTER_ALL | timed * _TIMED

    def launch(self, prepared: Prepared, waits: Waits, tracked: bool) -> Command | None:
        described, keep = prepared.work, prepared
        if not isinstance(described, bytes):
            described, epilogue = described()
            return self._submit(described, keep, waits, epilogue=epilogue)
        if tracked or waits:
            return self._submit(described, keep, waits)
        submit(self._queue, described, keep, (), self._flags, None)
        return None

    def copy(
        self, to: Place, source: Place, extent: Size, waits: Waits, blocking: bool = False
    ) -> Command:
        return self._submit(work.copy(to, source, extent, self._threads), (to, source), waits)

    def fill(self, to: Place, pattern: bytes, extent: Size, waits: Waits) -> Command:
        return self._submit(work.fill(to, pattern, extent, self._threads), to, waits)

    def marker(self, waits: Waits) -> Command:
        return self._submit(work.NOTHING, None, waits, 0 if waits else _AFTER_ALL)

    def barrier(self, waits: Waits) -> Command:
        return self._submit(work.NOTHING, None, waits, _BARRIER | (0 if waits else _AFTER_ALL))

    def call(self, function: Callable[[], None], waits: Waits) -> Command:
        return self.decide(partial(_call_if_well, function), waits)

    def decide(self, epilogue: Epilogue, waits: Waits) -> Command:
        """Run Python that gets the status of the waits, and gives the command's."""
        return self._submit(work.NOTHING, None, waits, epilogue=epilogue)

    def call_native(self, function: int, arguments: bytes, keep: object, waits: Waits) -> Command:
        return self._submit(work.call(function, arguments), keep, waits)

    def share(
        self,
        parts: Sequence[Storage],
        reason: int,
        flags: int,
        waits: Waits,
        blocking: bool = False,
    ) -> Command:
        return self._submit(work.NOTHING, parts, waits)

    def finish(self) -> int:
        if self._in_order:
            return _native.finish(self._queue)
        return self.marker(()).wait()

    def _submit(
        self,
        described: bytes,
        keep: object,
        waits: Waits,
        flags: int = 0,
        epilogue: Epilogue | None = None,
    ) -> Command:
        earlier = tuple([wait.on_host().capsule for wait in waits]) if waits else ()
        flags |= self._flags | _TRACKED
        queue = self._queue
        return HostCommand(submit(queue, described, keep, earlier, flags, epilogue), queue)


def _call_if_well(function: Callable[[], None], status: int) -> int:
    if status == 0:
        function()
    return status
