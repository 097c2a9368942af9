"""Work-items that take different paths. Rounding may change the path of a few of them."""

import numpy as np
from numpy.random import Generator
from spec import Array, Case, Launch, blank, close, every, given, round_up, sized, uniform, within


def mandelbrot(rng: Generator, scale: float) -> Case:
    width, height, limit = sized(1200, scale, power=2), sized(900, scale, power=2), 256
    left, top, step = np.float32(-2.2), np.float32(-1.2), np.float32(3.2 / width)
    counts = blank(np.int32, height, width)
    grid = (round_up(width, 16), round_up(height, 16))
    launch = Launch("mandelbrot", grid, (16, 16), [counts, width, height, left, top, step, limit])

    py, px = np.indices((height, width), np.float32).reshape(2, -1)
    c = (left + px * step) + 1j * (top + py * step)
    z, live, want = np.zeros_like(c), np.arange(c.size), np.full(c.size, limit)
    for n in range(1, limit):
        z = z * z + c
        stay = z.real**2 + z.imag**2 <= 4
        want[live[~stay]] = n
        z, c, live = z[stay], c[stay], live[stay]
    check = every(within(1, limit), close(want.reshape(height, width), 0, outliers=0.004))
    return Case([launch], {counts: check})


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _distances(spheres: Array, origin: Array, direction: Array) -> Array:
    """For each ray and sphere, how far along the ray they meet; infinity for a miss."""
    centre, radius = spheres[:, :3], spheres[:, 8]
    along = direction @ centre.T - (origin * direction).sum(1, keepdims=True)
    apart = (centre**2).sum(1) - 2 * origin @ centre.T + (origin**2).sum(1, keepdims=True)
    disc = radius**2 - apart + along**2
    t = along - np.sqrt(np.maximum(disc, 0))
    return np.where((disc >= 0) & (t > 0), t, np.inf)


def _trace(spheres: Array, direction: Array) -> Array:
    light = _unit(np.array([[1.0, 2.0, -2.0]]))
    colour, origin = np.zeros_like(direction), np.zeros_like(direction)
    live, weight = np.arange(len(direction)), np.ones((len(direction), 1))
    for _ in range(3):
        t = _distances(spheres, origin, direction)
        nearest = t.min(1, keepdims=True)
        hit = np.isfinite(nearest[:, 0])
        colour[live[~hit]] += weight[~hit] * [0.4, 0.6, 0.9]
        live, weight, direction = live[hit], weight[hit], direction[hit]
        sphere, point = spheres[t[hit].argmin(1)], origin[hit] + nearest[hit] * direction
        normal, mirror = _unit(point - sphere[:, :3]), sphere[:, 9:10]
        origin = point + 0.01 * normal
        lit = np.isinf(_distances(spheres, origin, light)).all(1, keepdims=True)
        diffuse = lit * np.maximum(normal @ light.T, 0)
        colour[live] += weight * (1 - mirror) * (0.1 + 0.9 * diffuse) * sphere[:, 4:7]
        direction = direction - 2 * (direction * normal).sum(1, keepdims=True) * normal
        on = mirror[:, 0] > 0
        live, weight, origin, direction = live[on], (weight * mirror)[on], origin[on], direction[on]
    return colour


def raytrace(rng: Generator, scale: float) -> Case:
    width, height, count = sized(900, scale, power=2), sized(700, scale, power=2), 32
    spheres = np.zeros((count, 12), np.float32)  # centre, pad, colour, pad, radius, mirror, pad
    spheres[:, :3] = uniform(rng, -4, 4, count, 3) + np.array([0, 0, 11])
    spheres[:, 4:7] = uniform(rng, 0.2, 1, count, 3)
    spheres[:, 8] = uniform(rng, 0.5, 1.2, count)
    spheres[::2, 9] = 0.6
    frame = blank(np.float32, height, width, 4)
    grid = (round_up(width, 8), round_up(height, 8))
    launch = Launch("render", grid, (8, 8), [given(spheres), count, frame, width, height])

    want, across = np.ones((height, width, 4)), (np.arange(width) + 0.5) / width - 0.5
    for y in range(height):
        rays = np.stack(np.broadcast_arrays(across, 0.5 - (y + 0.5) / height, 1.0), axis=1)
        want[y, :, :3] = _trace(spheres.astype(np.float64), _unit(rays))
    return Case([launch], {frame: every(within(0, 1.001), close(want, 2e-3, outliers=0.001))})


WORKLOADS = [mandelbrot, raytrace]
