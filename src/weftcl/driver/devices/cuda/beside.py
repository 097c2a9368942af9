"""The CPU's queues in a context that also holds a GPU: commands first fetch what they use."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from weftcl.driver.devices.cpu.stream import CpuStream
from weftcl.driver.devices.cuda import residence
from weftcl.driver.devices.cuda.library import status_after
from weftcl.driver.devices.cuda.residence import Claim, claims_of_place
from weftcl.driver.devices.interface import Command, Place, Stream, Waits
from weftcl.driver.devices.storage import Storage
from weftcl.protocol.kernel import Size


class BesideGpus(Stream):
    def __init__(self, inner: Stream) -> None:
        assert isinstance(inner, CpuStream)
        self._inner = inner
        self._waiting: Command | None = None
        """The newest command that a GPU may hold up, and with it the commands behind it."""

    def launch(self, prepared: Any, waits: Waits, tracked: bool) -> Command | None:
        waits = self._claim(residence.claims_of_launch(prepared[1]), waits)
        return self._inner.launch(prepared, waits, tracked)

    def copy(
        self, to: Place, source: Place, extent: Size, waits: Waits, blocking: bool = False
    ) -> Command:
        claims = claims_of_place(source, extent, False) + claims_of_place(to, extent, True)
        return self._inner.copy(to, source, extent, self._claim(claims, waits))

    def fill(self, to: Place, pattern: bytes, extent: Size, waits: Waits) -> Command:
        waits = self._claim(claims_of_place(to, extent, True), waits)
        return self._inner.fill(to, pattern, extent, waits)

    def marker(self, waits: Waits) -> Command:
        return self._inner.marker(waits and self._claim((), waits))

    def barrier(self, waits: Waits) -> Command:
        command = self._waiting = self._inner.barrier(waits)
        return command

    def call(self, function: Callable[[], None], waits: Waits) -> Command:
        return self._inner.call(function, self._claim((), waits))

    def call_native(self, function: int, arguments: bytes, keep: Any, waits: Waits) -> Command:
        claims = [residence.claim_all_of(storage, True, True) for storage in keep]
        return self._inner.call_native(function, arguments, keep, self._claim(claims, waits))

    def share(
        self,
        parts: Sequence[Storage],
        reason: int,
        flags: int,
        waits: Waits,
        blocking: bool = False,
    ) -> Command:
        waits = self._claim(residence.claims_of_sharing(parts, reason, flags), waits)
        return self._inner.share(parts, reason, flags, waits)

    def finish(self) -> int:
        return self._inner.finish()

    def _claim(self, claims: Sequence[Claim], waits: Waits) -> Waits:
        """Settle the claims now, or once the command may start. Gives what it must wait for."""
        earlier = self._waiting
        if any(wait.status() for wait in waits) or (earlier and earlier.status() > 0):
            step = self._waiting = self._inner.decide(partial(_settle, claims), waits)
            return [step]
        residence.settle(claims, None)
        return ()


def _settle(claims: Sequence[Claim], status: int) -> int:
    return status or status_after(partial(residence.settle, claims, None))
