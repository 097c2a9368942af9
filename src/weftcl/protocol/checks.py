"""What checked code and the driver tell each other.

A checked kernel is an ordinary kernel with hidden arguments behind the program's own: the launch's
ledger, and then six for each pointer, in the order of `Extent`.

The ledger starts with `HEADER`. A `RECORD` follows for each site, and sites are numbered from 1.
"""

import json
from functools import lru_cache
from struct import Struct
from typing import Literal

from weftcl.protocol.kernel import Argument, ArgumentKind, Kernel
from weftcl.protocol.tuples import NamedTuple

Action = Literal["read", "write", "atomic"]
Kind = Literal["access", "pixel", "subscript", "unwritten", "unset", "race", "barrier", "division"]

HEADER = Struct("=3Q40x")
"""Whether any record is in use; the address and length of a sorted list of SVM `SPAN`s."""
SPAN = Struct("=2Q")
RECORD = Struct("=5Qq3I4x")
HEADER_BYTES, RECORD_BYTES = HEADER.size, RECORD.size

NULL, ANYWHERE = 0, 1
"""The first two allocations. The offset into either is the address itself."""
SHADOW_CELLS = 16
"""The cells of a shadow are rounded up to a multiple of this."""
LARGEST_CELL_BYTES = 44
IMAGE_AXES = {"1d": (0,), "1d_array": (0, 3), "2d": (0, 1), "2d_array": (0, 1, 3), "3d": (0, 1, 2)}
"""Which of width, height, depth and array size bounds each coordinate."""
BARS_READS, BARS_WRITES, HAS_RECORD = 1, 2, 4
"""The bits of `Extent.watch`."""
POINTER_KINDS = ("global", "constant", "local")


class Record(NamedTuple):
    """Of the work-items that have failed a site's test, it describes the lowest.

    For a pixel, `offset` holds the first two coordinates and `other_item` the third. For a
    subscript, `other_item` holds the index.
    """

    count_so_far: int
    lock: int
    x: int
    y: int
    z: int
    offset: int
    allocation: int
    other_site: int
    other_item: int


class Extent(NamedTuple):
    """The indices of a pointer's hidden arguments."""

    before: int
    """Bytes of the allocation in front of the pointer. Only SVM has any."""
    readable: int
    writable: int
    shadow: int
    watch: int
    """Unless this is 0, accesses are reported if it bars them, and tested against the record."""
    record: int
    """NULL, or where the pointer lies in a copy of its buffer whose unwritten bytes are 0."""


class Site(NamedTuple):
    """One test in the code."""

    kind: Kind
    file: str
    line: int
    column: int
    text: str
    action: Action = "read"
    size: int = 0
    align: int = 1
    is_conditional: bool = False
    """A barrier that some work-items may pass by."""
    shape: str = ""
    """An image's, as a key of `IMAGE_AXES`."""
    length: int = 0
    """The elements of the array that a subscript is into."""


class Allocation(NamedTuple):
    """Memory that the kernel can point into. An argument's size is known only at the launch."""

    space: str
    name: str = ""
    argument: int | None = None
    size: int = 0
    element: int = 0
    """The size of an element, if its type tells."""
    granule: int = 0
    """The bytes that one cell of its shadow stands for."""
    cell_bytes: int = 0
    is_written: bool = False


class Sites(NamedTuple):
    sites: list[Site]
    allocations: list[Allocation]
    omission: str
    """What is not checked in this kernel, and why."""


@lru_cache(maxsize=256)
def read_sites(text: str) -> Sites:
    """From `Code.check_sites`."""
    sites, memory, omission = json.loads(text)
    return Sites([Site(*site) for site in sites], [Allocation(*m) for m in memory], omission)


def shadow_bytes(size: int, allocation: Allocation) -> int:
    return -(-size // (allocation.granule * SHADOW_CELLS)) * SHADOW_CELLS * allocation.cell_bytes


def add_hidden_arguments(kernel: Kernel) -> tuple[Kernel, dict[int, Extent]]:
    """Each has a slot of 8 bytes. The extents are by the index of their pointer."""
    arguments = list(kernel.arguments)

    def add(kind: ArgumentKind) -> int:
        offset = kernel.launch_bytes + 8 * (len(arguments) - len(kernel.arguments))
        arguments.append(Argument("", kind, offset, 8, "", is_integer=kind == "value"))
        return len(arguments) - 1

    add("global")
    extents = {}
    for index, argument in enumerate(kernel.arguments):
        if argument.kind in POINTER_KINDS:
            shadow: ArgumentKind = "local" if argument.kind == "local" else "global"
            kinds: list[ArgumentKind] = ["value", "value", "value", shadow, "value", "global"]
            extents[index] = Extent(*map(add, kinds))
    end = arguments[-1].offset + 8
    return kernel._replace(arguments=tuple(arguments), launch_bytes=end), extents
