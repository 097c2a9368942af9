"""CUDA's streams and events, and what must stay alive until the GPU has passed them."""

import time
from _queue import SimpleQueue
from _thread import start_new_thread
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from struct import Struct

from weftcl.driver import _native
from weftcl.driver.devices.cuda.library import FUNCTIONS, NOT_READY, Cuda
from weftcl.driver.devices.interface import INTERRUPTED, Meter
from weftcl.opencl import ExecutionStatus

PENDING = ExecutionStatus.SUBMITTED
"""CUDA does not tell whether work has begun."""
STAGING_BYTES = 64 * 1024

_NON_BLOCKING_STREAM, _UNTIMED_EVENT = 1, 2
_MOST_HELD = 256
_NOTABLE_WAIT_NS = 20_000
_FLOAT = Struct("=f")


class Fence:
    """An event: the point that a lane has been given work up to."""

    __slots__ = ("_cuda", "_spares", "handle", "held")

    def __init__(self, lane: "Lane", timed: bool) -> None:
        self.handle = 0
        self._cuda = cuda = lane.cuda
        self._spares = lane.spare_events[timed]
        self.held: list[object] = []
        try:
            self.handle = self._spares.pop()
        except IndexError:
            self.handle = cuda.call("cuEventCreate", None, 0 if timed else _UNTIMED_EVENT)
        cuda.call("cuEventRecord", self.handle, lane.handle)

    def __del__(self) -> None:
        if self.handle:
            self._spares.append(self.handle)

    def nanoseconds_since(self, earlier: "Fence") -> int:
        bits = self._cuda.call("cuEventElapsedTime", None, earlier.handle, self.handle)
        return int(_FLOAT.unpack(bits.to_bytes(4, "little"))[0] * 1e6)


class Lane:
    """A CUDA stream. It never waits for the host, so all work that it is given comes to an end.

    Any thread may use it with no lock. An object is held only after its work has been issued, and
    what is held is taken before a fence is recorded, so a fence is never too early for it.
    """

    def __init__(self, cuda: Cuda) -> None:
        self.cuda = cuda
        self.handle = cuda.call("cuStreamCreate", None, _NON_BLOCKING_STREAM)
        self.spare_events: tuple[list[int], list[int]] = [], []
        self.meters: set[Meter] = set()
        """Of the kernels launched since the last wait, which is charged to each of them."""
        self._held: list[object] = []
        self._fences: deque[Fence] = deque()
        self._staging: list[int] = []
        self._watches: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._watcher: dict[None, object] = {}

    def hold(self, keep: object) -> None:
        self._held.append(keep)
        if len(self._held) >= _MOST_HELD:
            self.release_finished()

    def fence(self, timed: bool = False) -> Fence:
        held, self._held = self._held, []
        fence = Fence(self, timed)
        if held:
            fence.held = held
            self._fences.append(fence)
            if len(self._fences) % _MOST_HELD == 0:
                self._pass_fences()
        return fence

    def release_finished(self) -> None:
        if self._held:
            self.fence()
        self._pass_fences()

    def status_of(self, fence: Fence) -> int:
        status = self._status("cuEventQuery", -self.cuda.attempt("cuEventQuery", fence.handle))
        if status <= 0:
            self._pass_fences(fence)
        return status

    def wait_for(self, fence: Fence) -> int:
        status = self._wait("cuEventQuery", fence.handle, 0)
        if status <= 0:
            self._pass_fences(fence)
        return status

    def is_idle(self) -> bool:
        return self.cuda.attempt("cuStreamQuery", self.handle) != -NOT_READY

    def drain(self, patience_ns: int = 0) -> int:
        """Wait for all work. Gives its status, INTERRUPTED, or PENDING if patience has ended."""
        held, self._held = self._held, []
        try:
            newest = self._fences[-1] if self._fences else None
        except IndexError:
            newest = None
        status = self._wait("cuStreamQuery", self.handle, patience_ns)
        if status > 0:
            self._held.extend(held)
        elif newest is not None:
            self._pass_fences(newest)
        return status

    def read_now(self, to: int, source: int, size: int, patience_ns: int) -> bool:
        """Copy up to STAGING_BYTES to the host, after earlier work. False if it took too long."""
        try:
            staging = self._staging.pop()
        except IndexError:
            staging = self.cuda.call("cuMemAllocHost_v2", None, STAGING_BYTES)
        self.cuda.call("cuMemcpyDtoHAsync_v2", staging, source, size, self.handle)
        if has_arrived := self.drain(patience_ns) == 0:
            _native.write(to, _native.read(staging, size))
        self._staging.append(staging)
        return has_arrived

    def watch(self, wait_and_tell: Callable[[], None]) -> None:
        """Run a function on this lane's own thread."""
        self._watches.put(wait_and_tell)
        if self._watcher.setdefault(None, mine := object()) is mine:
            start_new_thread(self._serve_watches, ())

    def _serve_watches(self) -> None:
        while True:
            self._watches.get()()

    def _wait(self, query: str, handle: int, patience_ns: int) -> int:
        start, meters, self.meters = time.monotonic_ns(), self.meters, set()
        code = _native.cuda_wait(self.cuda.context, FUNCTIONS[query], handle, patience_ns)
        if (waited := time.monotonic_ns() - start) > _NOTABLE_WAIT_NS:
            for meter in tuple(meters):
                meter.nanoseconds[0] += waited
        return self._status(query, code) if code else 0

    def _status(self, query: str, code: int) -> int:
        if code <= 0:
            return INTERRUPTED if code else 0
        return PENDING if code == NOT_READY else self.cuda.error(query, code).status

    def _pass_fences(self, passed: Fence | None = None) -> None:
        """Let go of what finished work has held. `passed` need not be asked about."""
        with suppress(IndexError, ValueError):  # None is left, or another thread is at it.
            while self._fences:
                oldest = self._fences[0]
                if oldest is not passed and self._is_ahead(oldest):
                    return
                self._fences.remove(oldest)
                oldest.held = []

    def _is_ahead(self, fence: Fence) -> bool:
        return self.cuda.attempt("cuEventQuery", fence.handle) == -NOT_READY
