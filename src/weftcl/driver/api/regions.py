"""Rectangles of bytes, as transfers name them."""

from weftcl.driver import _native
from weftcl.driver.api import checks
from weftcl.driver.devices.interface import Place
from weftcl.driver.devices.storage import Storage
from weftcl.driver.errors import CLError
from weftcl.opencl import Status
from weftcl.protocol.kernel import Size

_ADDRESS_LIMIT = 2**63


def read_size(pointer: int, name: str) -> Size:
    checks.require(pointer, name)
    x, y, z = _native.read_words(pointer, 3)
    return x, y, z


def read_region(pointer: int) -> Size:
    region = read_size(pointer, "region")
    if not all(region):
        raise CLError(Status.INVALID_VALUE, f"region {region} is empty")
    return region


def span(row_pitch: int, slice_pitch: int, extent: Size) -> int:
    """The bytes from a rectangle's first to its last."""
    width, rows, slices = extent
    return (slices - 1) * slice_pitch + (rows - 1) * row_pitch + width


def place(
    memory: Storage | int, origin: Size, row_pitch: int, slice_pitch: int, extent: Size
) -> Place:
    """A rectangle in a storage, or at an address of the program's. A pitch of 0 leaves no gaps."""
    width, rows, _ = extent
    row_pitch = row_pitch or width
    slice_pitch = slice_pitch or row_pitch * rows
    if row_pitch < width:
        raise CLError(Status.INVALID_VALUE, f"row pitch {row_pitch} is less than a row's {width}")
    if slice_pitch < row_pitch * rows:
        sentence = f"slice pitch {slice_pitch} is less than {rows} rows of {row_pitch}"
        raise CLError(Status.INVALID_VALUE, sentence)
    start = origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch
    end = start + span(row_pitch, slice_pitch, extent)
    limit = memory.size if isinstance(memory, Storage) else _ADDRESS_LIMIT - memory
    if end > limit or slice_pitch >= _ADDRESS_LIMIT:
        sentence = f"the region ends at byte {end}, past the memory's {limit}"
        raise CLError(Status.INVALID_VALUE, sentence)
    if isinstance(memory, Storage):
        return memory, start, row_pitch, slice_pitch
    return None, memory + start, row_pitch, slice_pitch


def require_apart(to: Place, source: Place, extent: Size) -> None:
    if _overlap(to, source, extent):
        raise CLError(Status.MEM_COPY_OVERLAP, "the source and the destination overlap")


def _overlap(first: Place, second: Place, extent: Size) -> bool:
    starts = [(s.address if s else 0) + offset for s, offset, _, _ in (first, second)]
    distance = abs(starts[1] - starts[0])
    lower = first if starts[0] <= starts[1] else second
    row_pitch, slice_pitch = lower[2:]
    if distance >= span(row_pitch, slice_pitch, extent):
        return False
    width, rows, slices = extent
    if distance < width or first[2:] != second[2:]:
        return True
    # They meet if the distance is a whole number of slices and of rows, and less than a row more.
    for z in (distance // slice_pitch, distance // slice_pitch + 1):
        rest = distance - z * slice_pitch
        for y in (rest // row_pitch, rest // row_pitch + 1):
            if z < slices and abs(y) < rows and abs(rest - y * row_pitch) < width:
                return True
    return False
