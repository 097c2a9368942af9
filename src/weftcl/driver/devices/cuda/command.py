"""A command of a GPU's queue."""

import time
from copy import copy

from weftcl.driver.devices.cuda.card import Card
from weftcl.driver.devices.cuda.lanes import PENDING, Fence, Lane
from weftcl.driver.devices.host import HostCommand, ManualCommand
from weftcl.driver.devices.interface import Command
from weftcl.driver.errors import CLError


class GpuCommand(Command):
    """It gets an event only if the program still has it when it waits, asks or queues more."""

    # Most commands never get values of their own for these, so making one takes little time.
    gate: Command | None = None
    """For a command that had to wait on the host: what ends once it has been issued."""
    outcome: int | None = None
    timing: "Timing | None" = None
    times_of: "GpuCommand | None" = None
    """The command that did the work, if this one only rounds it off."""
    _fence: Fence | None = None
    _has_left_gate = False
    _stand_in: ManualCommand | None = None

    def __init__(self, lane: Lane) -> None:
        self.lane = lane

    def fence(self, timed: bool = False) -> Fence:
        """For a command that has been issued."""
        if self._fence is None:
            self._fence = self.lane.fence(timed)
        return self._fence

    def status(self) -> int:
        if self.gate and (status := self.gate.status()):
            return max(status, PENDING) if status > 0 else status
        return self._observe(waits=False)

    def wait(self) -> int:
        if self.gate and (status := self.gate.wait()):
            return status
        return self._observe(waits=True)

    def cancel(self) -> None:
        """A command that has been issued touches no memory of the program's any more."""
        if self.gate:
            self.gate = copy(self.gate)  # The queue must go on seeing its place as taken.
            self.gate.cancel()

    def times(self) -> tuple[int, int, int, int]:
        if self.times_of:
            return self.times_of.times()
        assert self.timing is not None
        return self.timing.read(self.fence())

    def on_host(self) -> HostCommand:
        if self._stand_in is None:
            stand_in = ManualCommand()
            self._stand_in = self._stand_in or stand_in
            if self.gate is None or self._has_left_gate:
                self.lane.watch(self._end_stand_in)
        return self._stand_in

    def leave_gate(self) -> None:
        """Only now may the lane's thread wait for the command, and not hold up later ones."""
        self._has_left_gate = True
        if self._stand_in is not None:
            self.lane.watch(self._end_stand_in)

    def _end_stand_in(self) -> None:
        assert self._stand_in is not None
        self._stand_in.end(self.wait())

    def _observe(self, waits: bool) -> int:
        if self.outcome is None:
            try:
                fence = self.fence()
            except CLError as error:
                self.outcome = error.status
                return error.status
            status = self.lane.wait_for(fence) if waits else self.lane.status_of(fence)
            if status > 0:
                return status
            self.outcome = status
        return self.outcome


class Timing:
    """The GPU stamps the start and the end. An anchor ties its clock to the host's."""

    def __init__(self) -> None:
        self._queued = time.monotonic_ns()

    def start(self, card: Card, lane: Lane) -> None:
        self._anchor, self._anchor_ns = card.anchor()
        self._submitted = time.monotonic_ns()
        self._start = lane.fence(timed=True)

    def read(self, end: Fence) -> tuple[int, int, int, int]:
        started = self._anchor_ns + self._start.nanoseconds_since(self._anchor)
        started = max(started, self._submitted)
        return self._queued, self._submitted, started, started + end.nanoseconds_since(self._start)
