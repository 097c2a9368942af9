"""Ranges of work-items, both the usual ones and those that strain a vectorizer."""

import math

from tests.fuzz.language.machine import Geometry

MAX_ITEMS = 400

_AROUND_WIDTHS = (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 65)
_PRIMES = (11, 13, 19, 23, 37, 61, 67, 101, 131)
_FRIENDLY = {
    1: ((16,), (32,), (64,), (64,), (128,), (256,)),
    2: ((16, 16), (8, 8), (32, 4), (4, 16), (64, 1), (1, 64), (2, 32)),
    3: ((4, 4, 4), (8, 4, 2), (16, 2, 2), (32, 2, 1), (1, 8, 8), (1, 1, 32)),
}


def random_geometry(rng, needs_groups, dimensions=None):
    dimensions = dimensions or rng.choice((1, 1, 1, 2, 2, 3))
    local_size = _local_size(rng, dimensions)
    global_size = list(local_size)
    for axis in rng.sample(range(dimensions), dimensions):
        groups = rng.choice((1, 2, 2, 3, 5) if local_size[axis] > 4 else (1, 2, 3, 8, 19, 40))
        global_size[axis] *= min(groups, MAX_ITEMS // math.prod(global_size))
    if rng.random() < 0.12:  # The last group is smaller.
        axis = rng.randrange(dimensions)
        global_size[axis] -= rng.randrange(local_size[axis])
    if not needs_groups and rng.random() < 0.3:
        local_size = None
    return Geometry(tuple(global_size), local_size, _offset(rng, global_size))


def wide_groups(rng):
    """Groups of several vectors, so that a test on ids can leave whole vectors idle."""
    local_size = rng.choice(((32,), (64,), (64,), (48,), (100,), (128,), (32, 2), (40, 3)))
    global_size = (local_size[0] * rng.choice((1, 2, 3)), *local_size[1:])
    return Geometry(global_size, local_size, (0,) * len(local_size))


def image_geometry(rng):
    """Rows long enough, and enough of them, for a tile to lie clear of all edges."""
    width, height = rng.choice(((50, 11), (64, 8), (67, 6), (36, 12), (100, 5), (140, 3)))
    local_size = rng.choice((None, None, (16, 2), (32, 4), (4, 4), (64, 1)))
    size = zip((width, height), local_size or (1, 1), strict=True)
    return Geometry(tuple(-(-n // step) * step for n, step in size), local_size, (0, 0))


def few_items(rng):
    items = rng.choice((1, 1, 1, 2, 3, 4, 6))
    return Geometry((items,), rng.choice((None, (1,), (items,))), (0,))


def _local_size(rng, dimensions):
    if rng.random() < 0.08:
        return (1,) * dimensions
    if rng.random() < 0.4:
        return rng.choice(_FRIENDLY[dimensions])
    sizes = [rng.choice(_AROUND_WIDTHS + _PRIMES)]
    sizes += [rng.choice((1, 1, 2, 3, 4, 5)) for _ in range(dimensions - 1)]
    if rng.random() < 0.3:
        rng.shuffle(sizes)
    fits_a_gpu = math.prod(sizes) <= 256 and all(size <= 64 for size in sizes[2:])
    return tuple(sizes) if fits_a_gpu else _local_size(rng, dimensions)


def _offset(rng, global_size):
    """None, small, or such that ids cross the end of a 32-bit type within the range."""
    (bases,) = rng.choices((None, (0,), (0, 2**31, 2**32, 2**40)), (6, 3, 1))
    if bases is None:
        return (0,) * len(global_size)
    return tuple(abs(rng.choice(bases) - rng.randint(0, min(size, 20))) for size in global_size)
