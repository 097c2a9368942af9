"""Arithmetic: math functions in both precisions, distances and hashing."""

import hashlib
import math

import numpy as np
from numpy.random import Generator
from spec import (
    Array,
    Case,
    Launch,
    Local,
    blank,
    close,
    every,
    exact,
    given,
    round_up,
    sized,
    uniform,
    within,
)


def nbody(rng: Generator, scale: float) -> Case:
    n, softening = sized(6144, scale, 128, power=2), 0.01
    bodies = uniform(rng, -1, 1, n, 4)
    bodies[:, 3] = uniform(rng, 0.5, 1.5, n) / n
    accel = blank(np.float32, n, 4)
    launch = Launch("accelerate", (n,), (128,), [given(bodies), accel, Local(2048), n, softening])
    pos, mass, want = bodies[:, :3].astype(np.float64), bodies[:, 3], np.zeros((n, 4))
    norm = (pos * pos).sum(1)
    for start in range(0, n, 128):
        mine = slice(start, start + 128)
        r2 = norm[mine, None] + norm - 2 * pos[mine] @ pos.T + softening
        pull = mass / (r2 * np.sqrt(r2))
        want[mine, :3] = pull @ pos - pull.sum(1, keepdims=True) * pos[mine]
    return Case([launch], {accel: close(want, 3e-5)})


def _normal_cdf(x: Array) -> Array:
    """Interpolated in a table of math.erf; the error is below 1e-8."""
    knots = np.linspace(-8, 8, 32769)
    table = np.array([0.5 + 0.5 * math.erf(knot / math.sqrt(2)) for knot in knots])
    place = (np.clip(x, -8, 7.999) + 8) * 2048
    cell = place.astype(np.intp)
    return table[cell] + (place - cell) * np.diff(table)[cell]


def black_scholes(rng: Generator, scale: float) -> Case:
    n, rate, vol = sized(2_000_000, scale), 0.03, 0.3
    inputs = [uniform(rng, 20, 80, n), uniform(rng, 20, 80, n), uniform(rng, 0.25, 5, n)]
    call, put = blank(np.float32, n), blank(np.float32, n)
    grid = (sized(480 * 128, scale, 128),)
    launch = Launch("black_scholes", grid, (128,), [*map(given, inputs), call, put, rate, vol, n])
    spot, strike, years = (array.astype(np.float64) for array in inputs)
    spread, discounted = vol * np.sqrt(years), strike * np.exp(-rate * years)
    d1 = (np.log(spot / strike) + (rate + vol * vol / 2) * years) / spread
    want = spot * _normal_cdf(d1) - discounted * _normal_cdf(d1 - spread)
    return Case([launch], {call: close(want, 2e-4), put: close(want - spot + discounted, 2e-4)})


def haversine(rng: Generator, scale: float) -> Case:
    n, lat0, lon0 = sized(2_000_000, scale), np.float64(48.25), np.float64(11.5)
    lat, lon = rng.uniform(-40, 85, n), rng.uniform(-180, 180, n)
    km = blank(np.float64, n)
    launch = Launch("haversine", (n,), None, [given(lat), given(lon), km, lat0, lon0])
    phi, phi0 = np.radians(lat), np.radians(lat0)
    across = np.cos(phi) * np.cos(phi0) * np.sin(np.radians(lon - lon0) / 2) ** 2
    a = np.sin((phi - phi0) / 2) ** 2 + across
    return Case([launch], {km: close(2 * 6371 * np.arcsin(np.sqrt(a)), 1e-9)})


def kmeans(rng: Generator, scale: float) -> Case:
    """Any centre passes that is as near as the nearest, to within rounding."""
    points, clusters, dims = sized(250_000, scale), 24, 34
    features, centres = uniform(rng, 0, 1, dims, points), uniform(rng, 0, 1, clusters, dims)
    membership = blank(np.int32, points)
    args = [given(features), given(centres), membership]
    launch = Launch("assign", (round_up(points, 256),), (256,), [*args, points, clusters, dims])
    wide = centres.astype(np.float64)
    distance = (wide**2).sum(1, keepdims=True) - 2 * wide @ features  # less a constant per point
    nearest = close(distance.min(0), 5e-5)
    check = every(within(0, clusters - 1), lambda got: nearest(distance[got, np.arange(points)]))
    return Case([launch], {membership: check})


def sha256(rng: Generator, scale: float) -> Case:
    n, rounds = sized(50_000, scale), 8
    keys = rng.integers(0, 1 << 32, (n, 8), np.uint32)
    out = blank(np.uint32, n, 8)
    launch = Launch("stretch", (round_up(n, 64),), (64,), [given(keys), out, rounds, n])
    digests = [key.tobytes() for key in keys.astype(">u4")]
    for _ in range(rounds):
        digests = [hashlib.sha256(digest).digest() for digest in digests]
    return Case([launch], {out: exact(np.frombuffer(b"".join(digests), ">u4").reshape(n, 8))})


WORKLOADS = [nbody, black_scholes, haversine, kmeans, sha256]
