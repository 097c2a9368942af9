"""Stencils, filters and pixels."""

import numpy as np
from numpy.random import Generator
from spec import Array, Case, Launch, blank, close, exact, given, round_up, sized, uniform


def _correlate(padded: Array, weights: Array) -> Array:
    """The weighted sum of every full window over the first two axes."""
    height, width = (padded.shape[axis] - weights.shape[axis] + 1 for axis in (0, 1))
    total = np.zeros_like(padded[:height, :width])
    for (y, x), weight in np.ndenumerate(weights):
        total += weight * padded[y : y + height, x : x + width]
    return total


def stencil3d(rng: Generator, scale: float) -> Case:
    nx, ny, nz = (sized(base, scale, power=3) + 2 for base in (248, 158, 118))
    want = uniform(rng, 0, 1, nz, ny, nx)
    source, planes = given(want.copy()), [blank(np.float32, nz, ny, nx) for _ in range(2)]
    grid, launches = (round_up(nx, 32), round_up(ny, 4), round_up(nz, 2)), []
    for step in range(4):
        target = planes[step % 2]
        launches.append(Launch("jacobi", grid, (32, 4, 2), [source, target, nx, ny, nz, 0.4, 0.1]))
        source = target
        around = sum(np.roll(want, shift, axis) for shift in (-1, 1) for axis in range(3))
        want[1:-1, 1:-1, 1:-1] = (0.4 * want + 0.1 * around)[1:-1, 1:-1, 1:-1]
    return Case(launches, {source: close(want, 1e-5)})


def conv_edges(rng: Generator, scale: float) -> Case:
    """The filter's weights are multiples of 1/256, so its float sums are exact."""
    width, height = sized(1920, scale, power=2), sized(1080, scale, power=2)
    n, radius = width * height, 2
    rgba = rng.integers(0, 256, (height, width, 4), np.uint8)
    binomial = np.array([1, 4, 6, 4, 1], np.float32) / 16
    weights = np.outer(binomial, binomial)
    grey, smooth, edges = (blank(np.uint8, height, width) for _ in range(3))
    grid = (round_up(width, 32), round_up(height, 8))
    launches = [
        Launch("to_grey", (round_up(n, 256),), (256,), [given(rgba), grey, n]),
        Launch("convolve", grid, (32, 8), [grey, smooth, given(weights), width, height, radius]),
        Launch("sobel", grid, (32, 8), [smooth, edges, width, height]),
    ]
    luma = (rgba @ np.array([77, 150, 29, 0], np.uint16) + 128) >> 8
    blurred = np.rint(_correlate(np.pad(luma.astype(np.float32), radius), weights))
    padded = np.pad(blurred, 1, "edge")
    taps = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]], np.float32)
    strength = np.abs(_correlate(padded, taps)) + np.abs(_correlate(padded, taps.T))
    return Case(launches, {smooth: exact(blurred), edges: exact(np.minimum(strength, 255))})


def image_sharpen(rng: Generator, scale: float) -> Case:
    width, height = sized(1280, scale, power=2), sized(720, scale, power=2)
    pixels = rng.integers(0, 256, (height, width, 4), np.uint8)
    out = blank(np.uint8, height, width, 4, image=True)
    grid = (round_up(width, 16), round_up(height, 16))
    launch = Launch("sharpen", grid, (16, 16), [given(pixels, image=True), out, 0.75])
    weights = np.array([0.25, 0.5, 0.25], np.float32)
    padded = np.pad(pixels.astype(np.float32), ((1, 1), (1, 1), (0, 0)), "edge")
    blur = _correlate(padded, np.outer(weights, weights))
    return Case([launch], {out: close(np.clip(pixels + 0.75 * (pixels - blur), 0, 255), 0.61)})


WORKLOADS = [stencil3d, conv_edges, image_sharpen]
