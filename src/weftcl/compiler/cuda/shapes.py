"""The ways of giving work-items to threads that are worth a trial on the program's own launches."""

from collections.abc import Iterator
from math import gcd, prod

from weftcl.protocol.grid import WARP_SIZE
from weftcl.protocol.kernel import Size
from weftcl.protocol.tuples import NamedTuple

TALL_BLOCK = (4, 32, 1)
"""For kernels whose neighbours in memory lie along dimension 1."""

_MOST_INSTRUCTIONS = 3000
"""For all of a thread's work-items. Beyond this, compiling takes longer than the gain repays."""
_FREE_THREADS: dict[int, Size] = {1: (128, 1, 1), 2: (32, 4, 1), 3: (32, 4, 1)}
# Of a dozen shapes that were timed on common kernels, these were the best or near it. Each costs
# compile time. The keys are the number of dimensions, and whether the kernel's groups are fixed.
_ITEMS: dict[tuple[int, bool], list[Size]] = {
    (1, False): [(4, 1, 1)],
    (1, True): [(4, 1, 1), (2, 1, 1)],
    (2, False): [(1, 4, 1), (2, 2, 1)],
    (2, True): [(1, 4, 1), (1, 2, 1)],
    (3, False): [(1, 2, 2)],
    (3, True): [(1, 2, 2)],
}


class Shape(NamedTuple):
    threads: Size
    items: Size
    """For each thread."""
    adjacent: tuple[int, ...] = ()
    """The dimensions along which a thread's work-items are neighbours."""


class Group(NamedTuple):
    """What is known of a kernel's work-groups."""

    size: Size | None
    """None if the kernel cannot tell how it is grouped."""
    dimensions: int
    has_local_memory: bool


def promising_shapes(group: Group, instructions: int) -> Iterator[Shape]:
    """The likeliest to win comes first."""
    for items in _ITEMS[group.dimensions, group.size is not None]:
        shape = _shape(group, items)
        is_brief = instructions * prod(items) <= _MOST_INSTRUCTIONS
        if shape and is_brief and prod(shape.threads) % WARP_SIZE == 0:
            yield shape


def forced_shape(group: Group, width: int) -> Shape | None:
    """As near to `width` work-items for each thread as the group's size allows."""
    items = [1, 1, 1]
    for dim in [*reversed(range(group.dimensions))] * width.bit_length():
        rest = width if group.size is None else group.size[dim] // items[dim]
        items[dim] *= gcd(2, width // prod(items), rest)
    return _shape(group, (items[0], items[1], items[2]))


def _shape(group: Group, items: Size) -> Shape | None:
    # Rows that are neighbours in a tile of local memory would meet in one bank.
    adjacent = () if group.has_local_memory or group.dimensions == 1 else (0, 1, 2)
    if group.size is None:
        return Shape(_FREE_THREADS[group.dimensions], items, adjacent)
    (x, y, z), rests = zip(*map(divmod, group.size, items), strict=True)
    return None if any(rests) else Shape((x, y, z), items, adjacent)
