"""Integers and irregular accesses: sequences, searches, ranks and graphs."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from spec import Array, Case, Launch, blank, exact, given, round_up, sized, state


def _starts(lengths: Array) -> Array:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)


def alignment(rng: Generator, scale: float) -> Case:
    n = sized(8000, scale)
    query, lengths = rng.integers(0, 4, 48, np.uint8), rng.integers(60, 100, n)
    starts = _starts(lengths)
    letters = rng.integers(0, 4, starts[-1], np.uint8)
    scores = blank(np.int32, n)
    args = [given(query), query.size, given(letters), given(starts), scores, n]

    row, best = np.zeros((query.size + 1, n), np.int16), np.zeros(n, np.int16)
    for i in range(lengths.max()):
        matches = query[:, None] == letters.take(starts[:-1] + i, mode="clip")
        row[1:] = np.maximum(row[:-1] + np.where(matches, 2, -1), row[1:] - 2).clip(0)
        for j in range(query.size):
            row[j + 1] = np.maximum(row[j + 1], row[j] - 2)
        best = np.where(i < lengths, np.maximum(best, row.max(0)), best)
    return Case([Launch("align", (round_up(n, 64),), (64,), args)], {scores: exact(best)})


def binary_search(rng: Generator, scale: float) -> Case:
    n = sized(400_000, scale)
    keys = np.cumsum(rng.integers(1, 4, 250_000), dtype=np.uint32)
    queries = rng.integers(0, keys[-1], n, np.uint32)
    places = blank(np.int32, n)
    args = [given(keys), keys.size, given(queries), places, n]
    at = np.searchsorted(keys, queries)
    want = np.where(keys[at] == queries, at, -1)
    return Case([Launch("find", (round_up(n, 256),), (256,), args)], {places: exact(want)})


def median(rng: Generator, scale: float) -> Case:
    width, height = sized(1920, scale, power=2), sized(1080, scale, power=2)
    pixels = rng.integers(0, 256, (height, width), np.uint8)
    out, grid = blank(np.uint8, height, width), (round_up(width, 16), round_up(height, 16))
    launch = Launch("median", grid, (16, 16), [given(pixels), out, width, height])
    windows = sliding_window_view(np.pad(pixels, 1, "edge"), (3, 3)).reshape(height, width, 9)
    return Case([launch], {out: exact(np.partition(windows, 4)[..., 4])})


def bfs(rng: Generator, scale: float) -> Case:
    n = sized(300_000, scale)
    degrees = rng.integers(2, 15, n)
    first_edge = _starts(degrees)
    targets = rng.integers(0, n, first_edge[-1], np.int32)
    want = np.full(n, -1, np.int32)
    want[0] = 0
    depths, graph = state(want.copy()), [given(first_edge), given(targets)]
    launches, depth = [], 0
    while (frontier := want == depth).any():
        launches.append(Launch("expand", (round_up(n, 256),), (256,), [*graph, depths, n, depth]))
        reached = targets[np.repeat(frontier, degrees)]
        depth += 1
        want[reached[want[reached] < 0]] = depth
    return Case(launches, {depths: exact(want)})


def substitution(rng: Generator, scale: float) -> Case:
    n, rounds = sized(500_000, scale, 128), 16
    box, want = rng.permutation(256).astype(np.uint8), rng.integers(0, 1 << 32, n, np.uint32)
    words = state(want)
    for turn in range(rounds):
        want = box[want.view(np.uint8)].view(np.uint32)
        want = (want << 11 | want >> 21) ^ np.uint32(turn)
    launch = Launch("substitute", (n,), (128,), [words, given(box), rounds])
    return Case([launch], {words: exact(want)})


def private_sorts(rng: Generator, scale: float) -> Case:
    n, window = sized(262_144, scale, 64), 9
    samples = rng.random(n + window - 1, np.float32)
    want = np.median(sliding_window_view(samples, window), axis=1)
    source = given(samples)
    outputs = {by: blank(np.float32, n) for by in ("insertion", "selection")}
    launches = [Launch(f"by_{by}", (n,), (64,), [source, out]) for by, out in outputs.items()]
    return Case(launches, dict.fromkeys(outputs.values(), exact(want)))


WORKLOADS = [alignment, binary_search, median, bfs, substitution, private_sorts]
