"""Where the time goes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from weftcl.tensor._engine.pending import evaluate_all
from weftcl.tensor._runtime.activity import LOGS, Activity, Log
from weftcl.tensor._runtime.runtime import LOCK, RUNTIMES


@dataclass(frozen=True)
class ProfileEntry:
    """One activity or, in `Profile.totals()`, all those of one kind and name."""

    kind: str  # build, background build, kernel, allocate, upload, download, copy or fill
    name: str
    calls: int
    nbytes: int
    host_seconds: float
    device_seconds: float


@dataclass
class Profile:
    """What happened inside `with profile()`. It is filled in when the block ends."""

    events: list[ProfileEntry] = field(default_factory=list)

    def count(self, kind: str) -> int:
        return sum(event.kind == kind for event in self.events)

    def totals(self) -> list[ProfileEntry]:
        """The events summed by kind and name, the most costly first."""
        groups: dict[tuple[str, str], list[ProfileEntry]] = {}
        for event in self.events:
            groups.setdefault((event.kind, event.name), []).append(event)
        totals = [
            ProfileEntry(
                kind,
                name,
                len(events),
                sum(event.nbytes for event in events),
                sum(event.host_seconds for event in events),
                sum(event.device_seconds for event in events),
            )
            for (kind, name), events in groups.items()
        ]
        return sorted(totals, key=lambda total: -total.host_seconds - total.device_seconds)

    def table(self) -> str:
        lines = [f"{'calls':>7} {'device ms':>10} {'host ms':>10} {'bytes':>14}  what"]
        lines += [
            f"{total.calls:7} {total.device_seconds * 1e3:10.3f} {total.host_seconds * 1e3:10.3f} "
            f"{total.nbytes:14,}  {total.kind} {total.name}".rstrip()
            for total in self.totals()
        ]
        return "\n".join(lines)


@contextmanager
def profile(*, wait: bool = False) -> Iterator[Profile]:
    """Record each build, kernel, allocation and transfer. `wait` waits after each command.

    Pending work is finished on entry and on exit, so the block is charged for its own.
    """
    log, result = Log(wait), Profile()
    with LOCK:
        _finish_pending_work()
        LOGS.append(log)
        _renew_queues()
    try:
        yield result
        _finish_pending_work()
    finally:
        with LOCK:
            LOGS.remove(log)
            _renew_queues()
        result.events += map(_entry, log.activities)


def _finish_pending_work() -> None:
    with LOCK:
        for runtime in RUNTIMES:
            evaluate_all(runtime)
            runtime.wait()


def _renew_queues() -> None:
    for runtime in RUNTIMES:
        runtime.renew_queue()


def _entry(activity: Activity) -> ProfileEntry:
    event = activity.event
    host, device = activity.host_seconds, 0.0
    if event is not None:
        device = (event.profile.end - event.profile.start) * 1e-9
    elif activity.kind in ("kernel", "copy", "fill"):  # NumPy did the device's work
        host, device = device, host
    return ProfileEntry(activity.kind, activity.name, 1, activity.nbytes, host, device)
