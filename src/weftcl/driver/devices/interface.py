"""What the core asks of a kind of device. Arguments have been checked by the time they get here."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from weftcl.driver import _native
from weftcl.driver.building import Loaded
from weftcl.driver.devices.storage import Storage
from weftcl.protocol.features import Features
from weftcl.protocol.kernel import Code, Kernel, Size, Target

if TYPE_CHECKING:
    from weftcl.driver.devices.host import HostCommand

INTERRUPTED = 1
"""What a wait gives if a signal handler of the program has raised an exception."""

Place = tuple[Storage | None, int, int, int]
"""A storage and an offset into it, or None and an address of the program's; row and slice pitch."""


class Range(NamedTuple):
    """Dimensions that a launch does not use have size 1 and offset 0."""

    dimensions: int
    offset: Size
    global_size: Size
    local_size: Size | None


class Meter:
    """Device time spent in a kernel's code. Devices add to it, and it decides what is hot."""

    def __init__(self) -> None:
        self.address, self._owner = _native.allocate(8)
        self.nanoseconds = _native.view(self.address, 8).cast("Q")
        self.nanoseconds[0] = 0


class Launch(NamedTuple):
    kernel: Kernel
    loaded: Loaded
    range: Range
    local_size: Size
    """The program's, or else the processor's choice."""
    block: bytearray
    """The launch block, the processor's to change. It lacks the sizes and the printf buffer."""
    storages: Mapping[int, Storage]
    """What the kernel can reach, by argument index. Negative keys are not arguments."""
    local_argument_bytes: int
    meter: Meter
    equip: Callable[[bytearray], Callable[[], None]] | None = None
    """For checked code: completes a copy of the block for one run, and gives what follows it."""


class Prepared(Protocol):
    """A processor's own form of a launch."""

    @property
    def launch(self) -> Launch: ...


class Command(ABC):
    """One queued operation. Statuses are OpenCL's."""

    __slots__ = ()

    @abstractmethod
    def status(self) -> int: ...

    @abstractmethod
    def wait(self) -> int:
        """The final status, or INTERRUPTED."""

    @abstractmethod
    def cancel(self) -> None:
        """See to it that the command touches no host memory after this returns."""

    @abstractmethod
    def times(self) -> tuple[int, int, int, int]:
        """When it was queued, submitted, started and ended, in nanoseconds of CLOCK_MONOTONIC."""

    @abstractmethod
    def on_host(self) -> "HostCommand":
        """A command that ends when this does, for callbacks and for other devices to wait on."""


Waits = Sequence[Command]


class Stream(ABC):
    """The device's side of a command queue. An extent is bytes, rows and slices."""

    @abstractmethod
    def launch(self, prepared: Any, waits: Waits, tracked: bool) -> Command | None:
        """Run what `Processor.prepare` gave. Unless `tracked`, there need be no command."""

    @abstractmethod
    def copy(
        self, to: Place, source: Place, extent: Size, waits: Waits, blocking: bool = False
    ) -> Command:
        """If `blocking`, the caller is about to wait for the command, and may as well run it."""

    @abstractmethod
    def fill(self, to: Place, pattern: bytes, extent: Size, waits: Waits) -> Command: ...

    @abstractmethod
    def marker(self, waits: Waits) -> Command:
        """Ends after `waits`, or if there are none, after all that is in the queue."""

    @abstractmethod
    def barrier(self, waits: Waits) -> Command:
        """A marker that also holds back all later commands."""

    @abstractmethod
    def call(self, function: Callable[[], None], waits: Waits) -> Command:
        """Run Python as a command."""

    @abstractmethod
    def share(
        self,
        parts: Sequence[Storage],
        reason: int,
        flags: int,
        waits: Waits,
        blocking: bool = False,
    ) -> Command:
        """A map, unmap or migration: `reason` is the CommandType, and `flags` are that call's.

        An unmap has the flags of its map, and both have just the part that is mapped.
        """

    @abstractmethod
    def finish(self) -> int:
        """Wait for all commands. Gives 0, INTERRUPTED, or a failure that no wait has reported."""

    def call_native(self, function: int, arguments: bytes, keep: object, waits: Waits) -> Command:
        """Run a native kernel. Only a processor whose `is_host` is true is asked to."""
        raise NotImplementedError


class Facts(NamedTuple):
    """What clGetDeviceInfo tells of a processor, where processors differ."""

    type: int
    name: str
    vendor: str
    vendor_id: int
    compute_units: int
    clock_mhz: int
    memory_bytes: int
    max_allocation_bytes: int
    max_constant_bytes: int
    cache_bytes: int
    cache_line_bytes: int
    local_bytes: int
    max_argument_bytes: int
    max_group_items: int
    max_local_size: Size
    sub_group_size: int
    lanes: int
    """The preferred multiple of a work-group's size."""
    vector_bytes: int
    has_fma: bool
    features: Features
    svm_capabilities: int
    is_host: bool
    """It runs on the host's cores, in the host's memory."""
    extra_queries: Mapping[int, bytes]
    """Answers to the queries of a vendor's extensions."""


class Processor(ABC):
    facts: Facts
    target: Target

    @abstractmethod
    def open_stream(self, in_order: bool, timed: bool) -> Stream: ...

    @abstractmethod
    def address_of(self, storage: Storage) -> int:
        """Where this processor's kernels find a storage, for as long as it lives."""

    @abstractmethod
    def copy_now(self, to: Place, source: Place, extent: Size) -> None:
        """Give a new storage its first contents, outside any queue."""

    @abstractmethod
    def choose_local_size(self, global_size: Size, code: Code) -> Size:
        """A local size that divides `global_size`, for a launch that names none."""

    @abstractmethod
    def prepare(self, launch: Launch) -> Prepared:
        """Do once what need not be done for each of many equal launches."""

    def wake(self) -> None:  # noqa: B027
        """A context is being made that holds this processor."""

    def max_group_items(self, kernel: Kernel) -> int:
        return self.facts.max_group_items

    def partition(self, compute_units: int) -> "Processor":
        """A part of this processor. Only one whose `is_host` is true is asked for it."""
        raise NotImplementedError
