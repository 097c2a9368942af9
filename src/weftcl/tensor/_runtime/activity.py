"""What a runtime tells the profiles that are open."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import pyopencl as cl

Kind: TypeAlias = Literal[
    "build", "background build", "kernel", "allocate", "upload", "download", "copy", "fill"
]


@dataclass(frozen=True)
class Activity:
    kind: Kind
    name: str
    nbytes: int
    host_seconds: float
    event: cl.Event | None  # None for work that the host did itself


@dataclass(eq=False)
class Log:
    wait: bool
    activities: list[Activity] = field(default_factory=list)


# The logs of the open profiles. While it is empty, nothing is timed.
LOGS: list[Log] = []


def report(
    kind: Kind,
    name: str = "",
    nbytes: int = 0,
    host_seconds: float = 0.0,
    event: cl.Event | None = None,
) -> None:
    for log in LOGS:
        log.activities.append(Activity(kind, name, nbytes, host_seconds, event))
        if log.wait and event is not None:
            event.wait()
