"""Vectors and matrices, dense and sparse."""

import numpy as np
from numpy.random import Generator
from spec import Case, Launch, blank, close, exact, given, round_up, sized, state, uniform


def triad(rng: Generator, scale: float) -> Case:
    n = sized(10_000_003, scale)
    a, b = uniform(rng, -1, 1, n), uniform(rng, -1, 1, n)
    c = blank(np.float32, n)
    launch = Launch("triad", (round_up(n, 256),), (256,), [given(a), given(b), c, 1.75, n])
    return Case([launch] * 4, {c: close(a + 1.75 * b, 1e-6)})


def gemm_naive(rng: Generator, scale: float) -> Case:
    m, n, k = (sized(base, scale, power=3) for base in (500, 600, 550))
    a, b, c0 = uniform(rng, -1, 1, m, k), uniform(rng, -1, 1, k, n), uniform(rng, -1, 1, m, n)
    c = state(c0)
    grid = (round_up(n, 16), round_up(m, 16))
    launch = Launch("gemm", grid, (16, 16), [m, n, k, 1.5, 0.5, given(a), given(b), c])
    return Case([launch], {c: close(1.5 * (a.astype(np.float64) @ b) + 0.5 * c0, 1e-6 * k)})


def gemm_tiled(rng: Generator, scale: float) -> Case:
    m, n, k = (sized(base, scale, 16, power=3) for base in (512, 640, 576))
    a, b = uniform(rng, -1, 1, m, k), uniform(rng, -1, 1, k, n)
    c = blank(np.float32, m, n)
    launch = Launch("gemm", (n, m), (16, 16), [n, k, given(a), given(b), c])
    return Case([launch], {c: close(a.astype(np.float64) @ b, 1e-6 * k)})


def transpose(rng: Generator, scale: float) -> Case:
    width, height = sized(4100, scale, power=2), sized(3000, scale, power=2)
    matrix = uniform(rng, 0, 1, height, width)
    out = blank(np.float32, width, height)
    grid = (round_up(width, 16), round_up(height, 16))
    launch = Launch("transpose", grid, (16, 16), [given(matrix), out, width, height])
    return Case([launch], {out: exact(matrix.T.copy())})


def spmv_csr(rng: Generator, scale: float) -> Case:
    """Rows of uneven length, some empty; most columns lie near the diagonal."""
    rows = sized(1_000_000, scale)
    lengths = rng.negative_binomial(4, 0.2, rows)
    row_start = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    row = np.repeat(np.arange(rows, dtype=np.int32), lengths)
    near = rng.integers(-2000, 2000, row.size, np.int32)
    far = rng.integers(0, rows, row.size, np.int32)
    columns = np.where(rng.random(row.size, np.float32) < 0.9, (row + near) % rows, far)
    values, x = uniform(rng, -1, 1, row.size), uniform(rng, -1, 1, rows)
    y = blank(np.float32, rows)
    matrix = [given(row_start), given(columns), given(values)]
    launch = Launch("spmv", (round_up(rows, 128),), (128,), [*matrix, given(x), y, rows])
    return Case([launch], {y: close(np.bincount(row, values * x[columns], rows), 1e-4)})


WORKLOADS = [triad, gemm_naive, gemm_tiled, transpose, spmv_csr]
