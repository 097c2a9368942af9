"""Habits of public benchmark suites that are hard for a vectorizer, in kernels of our own."""

import numpy as np
from numpy.random import Generator
from spec import Case, Launch, blank, close, exact, given, round_up, sized, state, uniform


def cell_forces(rng: Generator, scale: float) -> Case:
    cells, reach = sized(96, scale), 8
    points = uniform(rng, 0, 1, cells, 100, 4)
    force, want = state(np.zeros_like(points)), np.zeros(points.shape)
    for step in range(reach):
        theirs = np.roll(points, -step, 0)
        apart = points[:, :, None, :3] - theirs[:, None, :, :3]
        pull = theirs[:, None, :, 3] * np.exp(-np.einsum("cijk,cijk->cij", apart, apart))
        want[..., :3] += np.einsum("cij,cijk->cik", pull, apart)
        want[..., 3] += pull.sum(2)
    launch = Launch("cell_forces", (cells * 128,), (128,), [given(points), force, cells, reach])
    return Case([launch], {force: close(want, 1e-2, 1e-4)})


def guard_in_loop(rng: Generator, scale: float) -> Case:
    sides = [sized(base, scale, power=3) + 2 for base in (64, 32, 16)]
    data = rng.random(sum(side**3 for side in sides))
    box, launches = state(data), []
    for _ in range(8):
        start = 0
        for side in sides:
            args = [box, side, side, side, start, np.float64(0.5)]
            launches.append(Launch("guard_in_loop", (round_up(side, 8),) * 2, (8, 8), args))
            start += side**3
    return Case(launches, {box: exact(data / 256)})


def eliminate(rng: Generator, scale: float) -> Case:
    n = sized(512, scale, power=3)
    want = uniform(rng, -1, 1, n, n) / np.float32(n)
    right = uniform(rng, -1, 1, n)
    a, rhs = state(want.copy()), state(right.copy())
    for p in range(n - 1):
        right[p + 1 :] -= want[p + 1 :, p] * right[p]
        want[p + 1 :, p + 1 :] -= np.outer(want[p + 1 :, p], want[p, p + 1 :])
    launches = [Launch("eliminate", (n, n), None, [a, rhs, n, p]) for p in range(n - 1)]
    return Case(launches, {a: close(want, 1e-7), rhs: close(right, 1e-5)})


def chunk_update(rng: Generator, scale: float) -> Case:
    n, workers, steps = sized(14000, scale, 2), 2, 100
    p, q, x, r = rng.random((4, n))
    xs, rs, norms = state(x), state(r), blank(np.float64, workers)
    args = [given(p), given(q), xs, rs, norms, np.float64(1 / steps), n]
    launches = [Launch("chunk_update", (workers,), (1,), args)] * steps
    sums = ((r - q) ** 2).reshape(workers, -1).sum(1)
    return Case(
        launches, {xs: close(x + p, 1e-9), rs: close(r - q, 1e-9), norms: close(sums, 1e-6)}
    )


def tile_steps(rng: Generator, scale: float) -> Case:
    n, steps = sized(1024, scale, power=2), 2
    want = uniform(rng, 0, 1, n, n)
    source, out = given(want), blank(np.float32, n, n)
    for _ in range(steps):
        p = np.pad(want, 1, "edge")
        want = 0.6 * want + 0.1 * (p[1:-1, :-2] + p[1:-1, 2:] + p[:-2, 1:-1] + p[2:, 1:-1])
    side = -(-n // (16 - 2 * steps)) * 16
    launch = Launch(
        "tile_steps", (side, side), (16, 16), [source, out, n, steps, 0.5, 2.5, 2.0, 2.0]
    )
    return Case([launch], {out: close(want, 1e-5)})


def spaced_sums(rng: Generator, scale: float) -> Case:
    count = sized(1 << 20, scale, 256)
    x = uniform(rng, 0, 1, count)
    sums, squares, launches, spacing = state(x), state(x * x), [], 1
    while count > 1:
        args = [sums, squares, count, spacing]
        launches.append(Launch("spaced_sums", (round_up(count, 256),), (256,), args))
        count, spacing = -(-count // 256), spacing * 256

    def first(values):
        check = close(np.array([values.sum(dtype=np.float64)]), 0, 1e-5)
        return lambda got: check(got[:1])

    return Case(launches, {sums: first(x), squares: first(x * x)})


def deal_buckets(rng: Generator, scale: float) -> Case:
    workers, n = 128, sized(1 << 21, scale, 128)
    keys = rng.integers(0, 1 << 17, (4, n), np.int32).sum(0, np.int32)
    source, out = given(keys), blank(np.int32, n)
    sizes, cursors = (blank(np.int32, workers, 1024) for _ in range(2))
    launches = [
        Launch("count", (workers,), (1,), [source, sizes, n]),
        Launch("deal", (workers,), (1,), [source, sizes, cursors, out, n]),
    ]
    return Case(launches, {out: exact(keys[np.argsort(keys >> 9, kind="stable")])})


def gram_rows(rng: Generator, scale: float) -> Case:
    n = sized(512, scale, 256, power=3)
    a, b, c = (uniform(rng, -1, 1, n, n) for _ in range(3))
    out, grid = state(c), (round_up(n, 32), round_up(n, 8))
    launch = Launch("gram_rows", grid, (32, 8), [given(a), given(b), out, n, n])
    return Case([launch], {out: close(c + a.astype(np.float64) @ b.T, 1e-3)})


WORKLOADS = [
    cell_forces,
    guard_in_loop,
    eliminate,
    chunk_update,
    tile_steps,
    spaced_sums,
    deal_buckets,
    gram_rows,
]
