"""Cut a range into CUDA's grids of blocks."""

from functools import lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

from weftcl.driver.errors import CLError
from weftcl.opencl import Status
from weftcl.protocol.grid import MAX_BLOCKS, MAX_FREE_THREADS, WARP_SIZE
from weftcl.protocol.kernel import Size

MAX_THREADS_DEEP = 64

_CHOSEN_THREADS = 256
_MOST_GRIDS = 2**17
_THREADS_PER_UNIT = 2048
"""What a multiprocessor holds at once. Threads take several work-items only beyond that."""


class Grid(NamedTuple):
    blocks: Size
    threads: Size
    first_group: Size


_Stretch = tuple[int, int, int]
"""A grid in one dimension."""


@lru_cache(maxsize=256)
def dividing_local_size(size: Size, units: int) -> Size:
    """Divisors that fill the warps best, and then the largest."""
    threads = _threads_wanted(size, units)
    across = _divisors(size[0], threads if size[1] * size[2] == 1 else WARP_SIZE * 2)
    x = max(across, key=lambda n: (n / (n + -n % WARP_SIZE), n))
    y = max(_divisors(size[1], max(threads // x, 1)))
    z = max(_divisors(size[2], min(max(threads // (x * y), 1), MAX_THREADS_DEEP)))
    return x, y, z


@lru_cache(maxsize=256)
def grids_of_groups(size: Size, local: Size) -> list[Grid]:
    """All blocks of a grid are alike, so smaller groups at the edges take grids of their own."""
    dimensions = []
    for count, threads, limit in zip(size, local, MAX_BLOCKS, strict=True):
        whole, rest = divmod(count, threads)
        dimensions.append(_stretches(whole, threads, limit) + [(1, rest, whole)] * bool(rest))
    return _combine(dimensions)


@lru_cache(maxsize=256)
def free_grids(size: Size, given: Size | None, tile: Size, units: int) -> list[Grid]:
    """For code that cannot tell how its work-items are grouped."""
    last = 2 - tile.count(0)
    local = _free_local_size(size, given, last, units)
    counts = [-(-count // threads) for count, threads in zip(size, local, strict=True)]
    if tile[last] > 1:
        repeats = min(max(prod(size) // (units * _THREADS_PER_UNIT), 1), tile[last])
        counts[last] = min(-(-counts[last] // repeats), MAX_BLOCKS[last])
    return _combine(list(map(_stretches, counts, local, MAX_BLOCKS)))


def _free_local_size(size: Size, given: Size | None, last: int, units: int) -> Size:
    """A program that names a sensible shape may know which work-items share data."""
    if given and 2 * WARP_SIZE <= prod(given[: last + 1]) == prod(given) <= MAX_FREE_THREADS:
        return given
    x, y, z = (1 << (count - 1).bit_length() if n <= last else 1 for n, count in enumerate(size))
    threads = _threads_wanted(size, units)
    y = min(y, threads // min(x, WARP_SIZE))
    z = min(z, threads // (min(x, WARP_SIZE) * y), MAX_THREADS_DEEP)
    return min(x, threads // (y * z)), y, z


def _threads_wanted(size: Size, units: int) -> int:
    """Fewer for a small range, so that it reaches every multiprocessor."""
    threads = _CHOSEN_THREADS
    while threads > WARP_SIZE and prod(size) < 2 * units * threads:
        threads //= 2
    return threads


def _divisors(number: int, limit: int) -> list[int]:
    return [n for n in range(1, min(number, limit) + 1) if number % n == 0]


def _stretches(blocks: int, threads: int, limit: int) -> list[_Stretch]:
    _refuse_endless(blocks // limit)
    return [(min(limit, blocks - first), threads, first) for first in range(0, blocks, limit)]


def _combine(dimensions: list[list[_Stretch]]) -> list[Grid]:
    _refuse_endless(prod(map(len, dimensions)))
    return [Grid(*zip(*parts, strict=True)) for parts in product(*dimensions)]


def _refuse_endless(grids: int) -> None:
    if grids > _MOST_GRIDS:
        sentence = f"the range needs more than {_MOST_GRIDS} of CUDA's largest grids"
        raise CLError(Status.INVALID_GLOBAL_WORK_SIZE, sentence)
