"""What the checking mode's native half asks of the service, which has all the wording.

Each request goes to the topic `findings`, as the name of its class and its fields. Requests repeat
the kernel's sites, so a service that has just been started can answer any of them.
"""

from typing import Literal

from weftcl.protocol.kernel import Size
from weftcl.protocol.tuples import NamedTuple

Mapping = Literal["", "reading", "writing"]


class Watch(NamedTuple):
    """The settings of the checking mode."""

    log_file: bytes
    """Where `weftcl run` gathers the findings of all processes, or else empty."""
    ignored: bytes


class Introduction(NamedTuple):
    """Checked code is about to run for the first time. The reply is `Briefing`."""

    watch: Watch
    kernel: str
    sites: str
    """`Code.check_sites`."""


class ShadowNeed(NamedTuple):
    """As in `checks.Allocation`."""

    argument: int
    granule: int
    cell_bytes: int
    is_written: bool


class Briefing(NamedTuple):
    lines: tuple[str, ...]
    """To be printed."""
    site_count: int
    shadows: tuple[ShadowNeed, ...]


class Bounds(NamedTuple):
    """What a pointer argument points into."""

    size: int
    before: int = 0
    address: int | None = None
    """None for local memory."""
    is_read_only: bool = False
    is_write_only: bool = False
    mapping: Mapping = ""
    """What the host has mapped the buffer for."""


class Scene(NamedTuple):
    """What is known of a launch."""

    kernel: str
    sites: str
    bounds: tuple[tuple[int, Bounds], ...]
    """By argument."""
    images: tuple[tuple[int, tuple[int, int, int, int]], ...]
    """The width, height, depth and array size of each image argument."""
    dimensions: int
    offset: Size
    global_size: Size
    local_size: Size


class Fault(NamedTuple):
    site: int
    record: bytes
    """A `checks.RECORD`."""
    repeats: int
    """Since the last time that this launch was reported."""


class Faults(NamedTuple):
    """Tests have failed in a launch, which may still be running. The reply is lines to print."""

    watch: Watch
    scene: Scene
    faults: tuple[Fault, ...]


class FailedCall(NamedTuple):
    """An API call has returned an error. The reply is lines to print."""

    watch: Watch
    sentence: bytes


class Farewell(NamedTuple):
    """The process is ending. The reply is lines to print."""

    watch: Watch
