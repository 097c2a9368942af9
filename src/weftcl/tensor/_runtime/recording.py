"""What a runtime tells the profiles that are open."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import pyopencl as cl

Kind: TypeAlias = Literal["build", "kernel", "allocate", "upload", "download", "copy", "fill"]


@dataclass(frozen=True)
class Activity:
    kind: Kind
    name: str
    nbytes: int
    host_seconds: float
    event: cl.Event | None


@dataclass(eq=False)
class Recording:
    wait: bool
    activities: list[Activity] = field(default_factory=list)


# Open recordings. While it is empty, nothing is timed.
RECORDINGS: list[Recording] = []


def record(
    kind: Kind,
    name: str = "",
    nbytes: int = 0,
    host_seconds: float = 0.0,
    event: cl.Event | None = None,
) -> None:
    for recording in RECORDINGS:
        recording.activities.append(Activity(kind, name, nbytes, host_seconds, event))
        if recording.wait and event is not None:
            event.wait()
