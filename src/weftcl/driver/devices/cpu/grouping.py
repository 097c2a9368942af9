"""Choose work-group sizes where the program has left the choice, or the code cannot tell."""

from functools import lru_cache
from math import prod

from weftcl.protocol.kernel import Size

_GROUPS_PER_THREAD = 8
"""Enough to even out uneven work."""
_MAX_FREE_ITEMS = 4096
_MAX_CHOSEN_ITEMS = 256
"""A kernel that looks at its group was written for a GPU, and sizes its local arrays for one."""


def _items_wanted(global_size: Size, threads: int, most: int) -> int:
    x, y, z = global_size
    return min(most, x * y * z // (_GROUPS_PER_THREAD * threads))


@lru_cache(maxsize=256)
def free_local_size(global_size: Size, tile: Size, threads: int) -> Size:
    """Long rows, in whole tiles. The result need not divide the global size."""
    tiles = _items_wanted(global_size, threads, _MAX_FREE_ITEMS) // (tile[0] * tile[1] * tile[2])
    sizes = []
    for size, step in zip(global_size, tile, strict=True):
        across = -(-size // step)
        groups = -(-across // max(tiles, 1))
        taken = -(-across // groups)
        sizes.append(min(taken * step, size))
        tiles //= taken
    x, y, z = sizes
    return x, y, z


@lru_cache(maxsize=256)
def spread_local_size(global_size: Size, tile: Size, threads: int) -> Size:
    """For work-items that may take long: a thread that idles costs more than a tile half empty."""
    sizes = list(free_local_size(global_size, tile, threads))
    for dim in sorted(range(3), key=tile.__getitem__):
        counts = [-(-whole // part) for whole, part in zip(global_size, sizes, strict=True)]
        wanted = -(-threads // (prod(counts) // counts[dim]))
        if counts[dim] < wanted:
            sizes[dim] = -(-global_size[dim] // wanted)
    x, y, z = sizes
    return x, y, z


@lru_cache(maxsize=256)
def dividing_local_size(global_size: Size, width: int, threads: int) -> Size:
    """Divisors that fill the vectors of dimension 0 best, and then the largest."""
    items = max(width, _items_wanted(global_size, threads, _MAX_CHOSEN_ITEMS))
    x = max(_divisors(global_size[0], items), key=lambda n: (n / (n + -n % width), n))
    y = max(_divisors(global_size[1], items // x))
    z = max(_divisors(global_size[2], items // (x * y)))
    return x, y, z


def _divisors(number: int, limit: int) -> list[int]:
    return [n for n in range(1, min(number, limit) + 1) if number % n == 0]
