"""Queues on a GPU.

A command goes straight into the queue's lane, unless it waits for something that the GPU cannot
see: a user event, a command of another device, or another command that is waiting so. Then it
stands in the gate, a queue of the host's scheduler, which issues it when its turn has come.
An out-of-order queue has a gate that is out of order, and one lane all the same.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeGuard
from weakref import ref

from weftcl.driver import _native
from weftcl.driver.devices.cpu.stream import CpuStream
from weftcl.driver.devices.cuda import residence, transfers
from weftcl.driver.devices.cuda.card import Card
from weftcl.driver.devices.cuda.command import GpuCommand, Timing
from weftcl.driver.devices.cuda.lanes import STAGING_BYTES, Lane
from weftcl.driver.devices.cuda.launches import Printout, Ready
from weftcl.driver.devices.cuda.library import status_after
from weftcl.driver.devices.cuda.residence import Claim, claims_of_place
from weftcl.driver.devices.host import ManualCommand
from weftcl.driver.devices.interface import Command, Place, Stream, Waits
from weftcl.driver.devices.storage import Storage
from weftcl.opencl import CommandType, MigrationFlag
from weftcl.protocol.kernel import Size

_PATIENCE_NS = 20_000_000
"""After this long a blocking call hands its work to the gate, which costs little by then."""
_INLINE_WRITE_BYTES = 64 * 1024
"""CUDA takes a copy of this much pageable memory, without waiting for earlier work."""
_MEMORY_TYPE = 2

_ENDED = ManualCommand()
_ENDED.end(0)


class _Job(NamedTuple):
    action: Callable[[Lane], object] = lambda lane: None
    claims: Sequence[Claim] = ()
    keep: object = None
    is_on_host: bool = False
    """It needs earlier work to have ended, and has itself ended when it has been issued."""


class GpuStream(Stream):
    def __init__(self, card: Card, lane: Lane, in_order: bool, timed: bool) -> None:
        self._card = card
        self._lane = lane
        self._in_order = in_order
        self._timed = timed
        self._gate = CpuStream(1, in_order, timed=False)
        self._has_used_gate = False
        self._holding_back: Command | None = None
        """The newest command of the gate that all later ones must follow."""
        self._newest: Callable[[], GpuCommand | None] = lambda: None

    def __del__(self) -> None:
        self._card.return_lane(self._lane)

    def launch(self, prepared: Ready, waits: Waits, tracked: bool) -> Command | None:
        if prepared.prints:
            return self._launch_and_print(prepared, waits)
        if waits or self._timed or (self._holding_back and self._is_held_back()):
            return self._submit(prepared, waits)
        # What `_issue` comes to in the common case, where every microsecond shows.
        card, lane, previous = self._card, self._lane, self._newest()
        if previous is not None and previous.outcome is None:
            previous.fence()
        for where in prepared.residences:
            if where.sole_holder is not card:
                residence.settle(prepared.claims, card)
                break
        prepared.action(lane)
        lane.hold(prepared)
        if not tracked:
            return None
        command = GpuCommand(lane)
        self._newest = ref(command)
        return command

    def copy(
        self, to: Place, source: Place, extent: Size, waits: Waits, blocking: bool = False
    ) -> Command:
        if not extent[0]:
            return self._submit(_Job(), waits)
        if blocking and to[0] is None and not waits and self._read_at_once(to[1], source, extent):
            return _ENDED
        ends = transfers.rectangle(to, self._card), transfers.rectangle(source, self._card)
        claims = claims_of_place(source, extent, False) + claims_of_place(to, extent, True)
        job = _Job(lambda lane: transfers.copy(lane, *ends, extent), claims, (to, source))
        is_long_write = (
            source[0] is None and extent[0] * extent[1] * extent[2] > _INLINE_WRITE_BYTES
        )
        host = to if to[0] is None else source if is_long_write else None
        if (
            host
            and self._card.cuda.attempt("cuPointerGetAttribute", None, _MEMORY_TYPE, host[1]) < 0
        ):
            return self._submit_on_host(job, waits, blocking)  # CUDA has to stage pageable memory.
        return self._submit(job, waits)

    def fill(self, to: Place, pattern: bytes, extent: Size, waits: Waits) -> Command:
        if not extent[0]:
            return self._submit(_Job(), waits)
        target, claims = transfers.rectangle(to, self._card), claims_of_place(to, extent, True)
        job = _Job(lambda lane: transfers.fill(lane, target, pattern, extent), claims, to)
        return self._submit(job, waits)

    def marker(self, waits: Waits) -> GpuCommand:
        if not waits and not self._in_order and self._has_used_gate:
            waits = [self._gate.marker(())]
        return self._submit(_Job(), waits)

    def barrier(self, waits: Waits) -> Command:
        command = self.marker(waits)
        if command.gate and not self._in_order:
            self._holding_back = self._gate.barrier([command.gate])
        return command

    def call(self, function: Callable[[], None], waits: Waits) -> Command:
        return self._submit_on_host(_Job(lambda lane: function()), waits, blocking=False)

    def share(
        self,
        parts: Sequence[Storage],
        reason: int,
        flags: int,
        waits: Waits,
        blocking: bool = False,
    ) -> Command:
        card, claims = self._card, residence.claims_of_sharing(parts, reason, flags)
        to_host = _Job(lambda lane: residence.settle(claims, None), (), parts)
        if reason == CommandType.UNMAP_MEM_OBJECT:
            return self._submit(to_host._replace(action=partial(self._unmap, claims)), waits)
        if reason in residence.MAPS:
            for claim in claims:
                claim.residence.pin_for_map(card, claim.end - claim.start)
            return self._submit_on_host(to_host, waits, blocking)
        if flags & MigrationFlag.HOST:
            return self._submit_on_host(to_host, waits, blocking)
        for claim in claims:
            claim.residence.address_on(card)
        return self._submit(_Job(claims=claims, keep=parts), waits)

    def finish(self) -> int:
        if self._has_used_gate and (status := self._gate.finish()):
            return status
        newest = self._newest()
        status = self._lane.drain()
        if newest is not None and newest.outcome is None and status <= 0:
            newest.outcome = status
        return status

    def _is_held_back(self) -> bool:
        return self._holding_back is not None and self._holding_back.status() > 0

    def _read_at_once(self, to: int, source: Place, extent: Size) -> bool:
        """A short read, as of a sum or a flag, needs no command."""
        (storage, start, _, _), (size, rows, slices) = source, extent
        if not storage or size > STAGING_BYTES or rows * slices > 1 or self._timed:
            return False
        where = residence.residence_of(storage)
        if where.sole_holder is not self._card or self._is_held_back():
            return False
        start += where.address_on(self._card) + storage.offset
        return self._lane.read_now(to, start, size, _PATIENCE_NS)

    def _launch_and_print(self, prepared: Ready, waits: Waits) -> Command:
        printout = Printout(prepared, self._card)
        kernel = self._submit(_Job(printout.launch, prepared.claims, printout), waits)
        command = self._submit_on_host(_Job(printout.flush), [kernel], blocking=False)
        command.times_of = kernel
        return command

    def _unmap(self, claims: Sequence[Claim], lane: Lane) -> None:
        """A buffer that only serves as pinned memory never takes room on the GPU."""
        residence.settle(claims, None)
        for where, start, end, _, writes in claims:
            if writes and where.has_copy_on(self._card):
                where.claim(self._card, start, end, reads=True, writes=False)

    def _submit(self, job: _Job | Ready, waits: Waits) -> GpuCommand:
        command = GpuCommand(self._lane)
        if self._timed:
            command.timing = Timing()
        unseen = self._unseen_by_gpu(waits) if waits else ()
        if unseen or self._is_held_back():
            self._has_used_gate = True
            issue = partial(self._issue_from_gate, command, job, waits)
            command.gate = self._gate.decide(issue, unseen)
            if self._in_order:
                self._holding_back = command.gate
        else:
            self._issue(command, job, waits)
            _native.commit()
        return command

    def _submit_on_host(self, job: _Job, waits: Waits, blocking: bool) -> GpuCommand:
        job = _Job(job.action, job.claims, job.keep, True)
        before = self._submit(_Job(), waits) if waits else None
        is_held = (before and before.gate) or self._is_held_back()
        if not is_held and self._lane.drain(_PATIENCE_NS if blocking else 1) <= 0:
            return self._submit(job, ())
        return self._submit(job, [(before or self._submit(_Job(), ())).on_host()])

    def _unseen_by_gpu(self, waits: Waits) -> list[Command]:
        """Those that have failed count too: the gate passes failures on."""
        unseen = (wait.gate if self._is_on_this_gpu(wait) else wait for wait in waits)
        return [wait for wait in unseen if wait and wait.status()]

    def _is_on_this_gpu(self, command: Command) -> TypeGuard[GpuCommand]:
        return isinstance(command, GpuCommand) and command.lane.cuda is self._card.cuda

    def _issue_from_gate(
        self, command: GpuCommand, job: _Job | Ready, waits: Waits, status: int
    ) -> int:
        try:
            return status or status_after(partial(self._issue, command, job, waits))
        finally:
            command.leave_gate()

    def _issue(self, command: GpuCommand, job: _Job | Ready, waits: Waits) -> None:
        lane, previous = self._lane, self._newest()
        if previous is not None and previous.outcome is None:
            previous.fence()
        for wait in waits:
            if self._is_on_this_gpu(wait) and wait.lane is not lane and wait.outcome is None:
                lane.cuda.call("cuStreamWaitEvent", lane.handle, wait.fence().handle, 0)
        residence.settle(job.claims, self._card)
        if command.timing:
            command.timing.start(self._card, lane)
        job.action(lane)
        if command.timing:
            command.fence(timed=True)
        if job.is_on_host:
            lane.cuda.call("cuStreamSynchronize", lane.handle)
            command.outcome = 0
        else:
            lane.hold(job)
            self._newest = ref(command)
