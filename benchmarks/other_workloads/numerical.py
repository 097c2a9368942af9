"""Floating point: array expressions, a transform and two simulations."""

import numpy as np
from numpy.random import Generator
from spec import (
    Array,
    Case,
    Generated,
    Launch,
    blank,
    close,
    exact,
    given,
    round_up,
    sized,
    uniform,
)


def pyopencl_arrays(rng: Generator, scale: float) -> Case:
    n = sized(3_000_000, scale)
    x, y = uniform(rng, -1, 1, n), uniform(rng, 0, 1, n)
    xs, ys, zs = given(x), given(y), blank(np.float32, n)
    dot, largest = blank(np.float32), blank(np.float32)
    combine = {
        "arguments": "float a, float *x, float b, float *y, float *z",
        "operation": "z[i] = a * x[i] + b * y[i] * y[i]",
    }
    reduction = {"dtype_out": np.float32, "neutral": "0", "arguments": "float *x, float *y"}
    product = reduction | {"reduce_expr": "a + b", "map_expr": "x[i] * y[i]"}
    distance = reduction | {"reduce_expr": "fmax(a, b)", "map_expr": "fabs(x[i] - y[i])"}
    steps = [
        Generated("elementwise", combine, [2.0, xs, 3.0, ys, zs]),
        Generated("reduction", product, [zs, ys], dot),
        Generated("reduction", distance, [xs, ys], largest),
    ]
    z = 2 * x + 3 * y * y
    checks = {
        zs: close(z, 1e-5),
        dot: close(np.array((z * y).sum(dtype=np.float64)), 0, 1e-3),
        largest: exact(np.array(np.abs(x - y).max())),
    }
    return Case(steps, checks)


def fft(rng: Generator, scale: float) -> Case:
    passes, rows = 10, sized(512, scale)
    length = 2**passes
    signal = uniform(rng, -1, 1, rows, length, 2)
    source, halves = given(signal), [blank(np.float32, *signal.shape) for _ in range(2)]
    launches = []
    for step in range(passes):
        target = halves[step % 2]
        launches.append(Launch("fft_pass", (length // 2, rows), (64, 1), [source, target, 2**step]))
        source = target
    spectrum = np.fft.fft(signal[..., 0] + 1j * signal[..., 1])
    return Case(launches, {source: close(np.stack([spectrum.real, spectrum.imag], -1), 1e-3)})


def boltzmann(rng: Generator, scale: float) -> Case:
    nx, ny, omega = sized(600, scale, power=2), sized(400, scale, power=2), 1.2
    dx, dy = np.array([[0, 1, 0, -1, 0, 1, -1, -1, 1], [0, 0, 1, 0, -1, 1, 1, -1, -1]])
    opposite = [0, 3, 4, 1, 2, 7, 8, 5, 6]
    weight = np.array([16, 4, 4, 4, 4, 1, 1, 1, 1])[:, None, None] / 36
    y, x = np.indices((ny, nx))
    solid = (y == 0) | (np.hypot(x - nx / 4, y - ny / 2) < ny / 8)
    f = (weight * uniform(rng, 0.9, 1.1, 9, ny, nx)).astype(np.float32)
    source, lattices = given(f), [blank(np.float32, 9, ny, nx) for _ in range(2)]
    walls, grid, launches = given(solid.astype(np.uint8)), (round_up(nx, 64), round_up(ny, 4)), []
    for step in range(4):
        target = lattices[step % 2]
        launches.append(Launch("advance", grid, (64, 4), [source, target, walls, nx, ny, omega]))
        source = target
        f = np.stack([np.roll(f[q], (dy[q], dx[q]), (0, 1)) for q in range(9)])
        density = f.sum(0)
        ux, uy = (np.tensordot(d, f, 1) / density for d in (dx, dy))
        along = 3 * (np.multiply.outer(dx, ux) + np.multiply.outer(dy, uy))
        equilibrium = weight * density * (1 + along + along**2 / 2 - 1.5 * (ux**2 + uy**2))
        f = np.where(solid, f[opposite], f + omega * (equilibrium - f))
    return Case(launches, {source: close(f, 1e-5)})


def _next_uniform(states: Array, live: Array) -> Array:
    states[live] = state = states[live] * np.uint32(747796405) + np.uint32(2891336453)
    word = ((state >> ((state >> 28) + 4)) ^ state) * np.uint32(277803737)
    return (((word ^ (word >> 22)) >> 8) + 1) * 2.0**-24


def monte_carlo(rng: Generator, scale: float) -> Case:
    """Rounding may move a few particles across a face of the slab."""
    n, particles, thickness, absorption = sized(16384, scale, 128), 24, 3.0, 0.125
    states = rng.integers(0, 2**32, n, np.uint32)
    counts = blank(np.int32, n)
    args = [given(states.copy()), counts, particles, thickness, absorption]
    want = np.zeros(n, np.int32)
    for _ in range(particles):
        live, x, direction = np.arange(n), np.zeros(n), np.ones(n)
        while live.size:
            x[live] -= direction[live] * np.log(_next_uniform(states, live))
            want[live] += x[live] > thickness
            live = live[(x[live] >= 0) & (x[live] <= thickness)]
            live = live[_next_uniform(states, live) >= absorption]
            direction[live] = 2 * _next_uniform(states, live) - 1
    return Case([Launch("transport", (n,), (128,), args)], {counts: close(want, 0, outliers=0.001)})


def blocked_product(rng: Generator, scale: float) -> Case:
    n = sized(640, scale, 64, power=3)
    a, b, c = uniform(rng, -1, 1, n, n), uniform(rng, -1, 1, n, n), blank(np.float32, n, n)
    launch = Launch("multiply", (n // 4, n // 4), (8, 8), [given(a), given(b), c, n, n])
    return Case([launch], {c: close(a.astype(np.float64) @ b, 1e-6 * n)})


def register_tiles(rng: Generator, scale: float) -> Case:
    n = sized(640, scale, 128, power=3)
    a, b, c = uniform(rng, -1, 1, n, n), uniform(rng, -1, 1, n, n), blank(np.float32, n, n)
    launch = Launch("multiply", (n // 8, n // 8), (16, 16), [given(a), given(b), c, n])
    return Case([launch], {c: close(a.astype(np.float64) @ b, 1e-6 * n)})


def sparse_chunks(rng: Generator, scale: float) -> Case:
    rows, workers, steps = sized(12_000, scale), 2, 4
    lengths = rng.integers(60, 200, rows)
    row_start = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    columns = rng.integers(0, rows, row_start[-1], np.int32)
    values, x, y = rng.random(columns.size), rng.random(rows), blank(np.float64, rows)
    args = [given(row_start), given(columns), given(values), given(x), y, rows]
    want = np.add.reduceat(values * x[columns], row_start[:-1])
    return Case([Launch("multiply", (workers,), (1,), args)] * steps, {y: close(want, 1e-9)})


def block_transform(rng: Generator, scale: float) -> Case:
    width, height, steps = 1024, sized(512, scale, 8), 8
    image, basis = rng.random((height, width), np.float32), rng.random((8, 8), np.float32)
    want, out = (basis @ image.reshape(-1, 8, width)).ravel(), blank(np.float32, image.size)
    args = [given(image), given(basis), out, width]
    launch = Launch("transform", (width * 8, height // 8), (64, 1), args)
    return Case([launch] * steps, {out: close(want, 1e-5)})


WORKLOADS = [
    pyopencl_arrays,
    fft,
    boltzmann,
    monte_carlo,
    blocked_product,
    register_tiles,
    sparse_chunks,
    block_transform,
]
