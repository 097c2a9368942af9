"""Time the commands of a queue, and the calls that queue them or wait for them."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from math import prod
from time import monotonic_ns
from typing import Any

from weftcl.driver.devices.interface import Command, Place, Prepared, Stream, Waits
from weftcl.driver.devices.storage import Storage
from weftcl.driver.profiling import spans
from weftcl.opencl import CommandType
from weftcl.protocol.kernel import Size
from weftcl.protocol.profile import Kind, Span

_SLOW_CALLS = ("clEnqueue", "clFinish", "clWaitFor", "clBuild", "clCompile", "clLink")
_SHARING = {
    CommandType.MAP_BUFFER: "map",
    CommandType.MAP_IMAGE: "map",
    CommandType.SVM_MAP: "map",
    CommandType.UNMAP_MEM_OBJECT: "unmap",
    CommandType.SVM_UNMAP: "unmap",
}
_numbers = count(1)
_busy: set["ProfiledStream"] = set()
os.register_at_fork(after_in_child=_busy.clear)


class ProfiledStream(Stream):
    """Keeps the commands of a timed stream until they have ended."""

    def __init__(self, inner: Stream, device: str) -> None:
        self._inner = inner
        self._device = device
        self._track = f"queue {next(_numbers)}"
        self._pending: deque[tuple[Command, Span]] = deque()

    def launch(self, prepared: Prepared, waits: Waits, tracked: bool) -> Command | None:
        command = self._inner.launch(prepared, waits, True)
        assert command is not None
        launch = prepared.launch
        dimensions, _, size, local = launch.range
        return self._note(
            command,
            "kernel",
            launch.kernel.name,
            width=launch.loaded.code.width,
            global_size=size[:dimensions],
            local_size=local[:dimensions] if local else (),
        )

    def copy(
        self, to: Place, source: Place, extent: Size, waits: Waits, blocking: bool = False
    ) -> Command:
        command = self._inner.copy(to, source, extent, waits, blocking)
        name = "copy" if bool(to[0]) == bool(source[0]) else "write" if to[0] else "read"
        return self._note(command, "transfer", name, bytes=prod(extent))

    def fill(self, to: Place, pattern: bytes, extent: Size, waits: Waits) -> Command:
        command = self._inner.fill(to, pattern, extent, waits)
        return self._note(command, "transfer", "fill", bytes=prod(extent))

    def share(
        self,
        parts: Sequence[Storage],
        reason: int,
        flags: int,
        waits: Waits,
        blocking: bool = False,
    ) -> Command:
        command = self._inner.share(parts, reason, flags, waits, blocking)
        if not parts:
            return command
        name = _SHARING.get(reason, "migrate")
        return self._note(command, "transfer", name, bytes=sum(part.size for part in parts))

    def call_native(self, function: int, arguments: bytes, keep: object, waits: Waits) -> Command:
        command = self._inner.call_native(function, arguments, keep, waits)
        return self._note(command, "kernel", "(native)", width=1)

    def marker(self, waits: Waits) -> Command:
        return self._inner.marker(waits)

    def barrier(self, waits: Waits) -> Command:
        return self._inner.barrier(waits)

    def call(self, function: Callable[[], None], waits: Waits) -> Command:
        return self._inner.call(function, waits)

    def finish(self) -> int:
        return self._inner.finish()

    def _note(self, command: Command, kind: Kind, name: str, **facts: Any) -> Command:
        span = Span(kind, name, 0, 0, os.getpid(), self._track, self._device, **facts)
        self._pending.append((command, span))
        _busy.add(self)
        return command

    def take_ended(self) -> Iterator[Span]:
        """Threads may do this at the same time, so each step takes a command before it looks."""
        _busy.discard(self)
        while True:
            try:
                command, span = self._pending.popleft()
            except IndexError:
                return
            status = command.status()
            if status > 0:
                self._pending.appendleft((command, span))
                _busy.add(self)
                return
            if status == 0 and span.process == os.getpid():  # Or it is the parent's to tell.
                _, _, start, end = command.times()
                yield span._replace(start=start, end=end)


def write_ended(*others: Span) -> None:
    spans.write([*others, *(span for stream in tuple(_busy) for span in stream.take_ended())])


def profiled(name: str, function: Callable[..., int | None]) -> Callable[..., int | None]:
    """An API function that also records itself, and the commands that have ended by its return."""

    def call(*arguments: int) -> int | None:
        start = monotonic_ns()
        try:
            return function(*arguments)
        finally:
            write_ended(spans.until_now("call", name, start))

    return call if name.startswith(_SLOW_CALLS) else function
