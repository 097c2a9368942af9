"""Work-items that cooperate: reductions, scans, atomics and sorting."""

import numpy as np
from numpy.random import Generator
from spec import (
    Case,
    Launch,
    Local,
    Memory,
    blank,
    close,
    exact,
    given,
    round_up,
    sized,
    state,
    uniform,
)


def reduce(rng: Generator, scale: float) -> Case:
    """Every level is checked, not only the total."""
    want = uniform(rng, 0, 1, sized(12_000_017, scale) + 1)
    level, launches, checks = given(want), [], {}
    while (n := want.size) > 1:
        want = np.add.reduceat(want, np.arange(0, n, 512), dtype=np.float64)
        sums = blank(np.float32, want.size)
        launches.append(
            Launch("reduce_sum", (want.size * 256,), (256,), [level, sums, Local(1024), n])
        )
        checks[sums] = close(want, 0, rtol=1e-5)
        level = sums
    return Case(launches, checks)


def _scan_launches(source: Memory, out: Memory, n: int) -> list[Launch]:
    grid = round_up(n, 256)
    blocks = grid // 256
    totals, scanned = blank(np.uint32, blocks), blank(np.uint32, blocks)
    first = Launch("scan_blocks", (grid,), (256,), [source, out, totals, n])
    if blocks == 1:
        return [first]
    last = Launch("add_totals", (grid,), (256,), [out, scanned, n])
    return [first, *_scan_launches(totals, scanned, blocks), last]


def scan(rng: Generator, scale: float) -> Case:
    n = sized(4_000_037, scale)
    values = rng.integers(0, 100, n, np.uint32)
    out = blank(np.uint32, n)
    want = np.cumsum(values, dtype=np.uint32)
    return Case(_scan_launches(given(values), out, n), {out: exact(want)})


def histogram(rng: Generator, scale: float) -> Case:
    n = sized(12_000_000, scale)
    data = rng.integers(0, 128, n, np.uint8) + rng.integers(0, 129, n, np.uint8)
    bins = state(np.zeros(256, np.uint32))
    launch = Launch("histogram", (sized(240 * 256, scale, 256),), (256,), [given(data), n, bins])
    return Case([launch], {bins: exact(np.bincount(data, minlength=256))})


def bitonic_sort(rng: Generator, scale: float) -> Case:
    bits = (sized(1 << 18, scale, 256) - 1).bit_length()
    values = rng.integers(0, 1 << 32, 1 << bits, np.uint32)
    keys = state(values)
    launches = [
        Launch("bitonic_pass", (1 << bits,), (256,), [keys, 2 << stage, 1 << step])
        for stage in range(bits)
        for step in range(stage, -1, -1)
    ]
    return Case(launches, {keys: exact(np.sort(values))})


def softmax(rng: Generator, scale: float) -> Case:
    rows, cols = sized(6000, scale), 1000
    logits = uniform(rng, -8, 8, rows, cols)
    probs = blank(np.float32, rows, cols)
    powers = np.exp(logits, dtype=np.float64)
    launch = Launch("softmax", (rows * 128,), (128,), [given(logits), probs, cols])
    return Case([launch], {probs: close(powers / powers.sum(1, keepdims=True), 0, rtol=1e-5)})


WORKLOADS = [reduce, scan, histogram, bitonic_sort, softmax]
