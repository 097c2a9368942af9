"""More programs in the manner of programs.py, for `run.py --programs more_programs`."""

import numpy as np


def life(xp, jit, rng):
    """Conway's game on a 512 x 512 torus, 20 generations by `roll`."""
    start = xp.asarray(rng.integers(0, 2, (512, 512), np.int32))

    @jit
    def step(board):
        rows = board + xp.roll(board, 1, 0) + xp.roll(board, -1, 0)
        count = rows + xp.roll(rows, 1, 1) + xp.roll(rows, -1, 1) - board
        return ((count == 3) | ((count == 2) & (board == 1))).astype(xp.int32)

    def run():
        board = start
        for _ in range(20):
            board = step(board)
        return [board]

    return run


def nbody(xp, jit, rng):
    """600 bodies in float64, 3 steps, with all pairs by broadcasting."""
    start, mass = xp.asarray(rng.standard_normal((600, 3))), xp.asarray(rng.random(600))

    @jit
    def step(x, v, mass):
        gap = x[None, :, :] - x[:, None, :]
        pull = mass / (xp.sum(gap * gap, axis=-1) + 0.01) ** 1.5
        v = v + 0.001 * xp.sum(gap * pull[:, :, None], axis=1)
        return x + 0.001 * v, v

    def run():
        x, v = start, xp.zeros_like(start)
        for _ in range(3):
            x, v = step(x, v, mass)
        return [v]

    return run


def transformer(xp, jit, rng):
    """Layer norm, attention with 8 heads and a GELU layer, on 512 x 256 float32."""
    x = xp.asarray(rng.standard_normal((512, 256), np.float32))
    weights = [xp.asarray(0.05 * rng.standard_normal((256, n), np.float32)) for n in (768, 256)]

    @jit
    def block(x, mix, out):
        h = (x - xp.mean(x, -1, keepdims=True)) / xp.sqrt(xp.var(x, -1, keepdims=True) + 1e-5)
        q, k, v = (xp.swapaxes(a.reshape(512, 8, 32), 0, 1) for a in xp.split(h @ mix, 3, 1))
        scores = q @ xp.swapaxes(k, 1, 2) * 32**-0.5
        odds = xp.exp(scores - xp.max(scores, -1, keepdims=True))
        h = xp.swapaxes(odds / xp.sum(odds, -1, keepdims=True) @ v, 0, 1).reshape(512, 256) @ out
        return x + 0.5 * h * (1 + xp.tanh(0.79788456 * (h + 0.044715 * h**3)))

    return lambda: [block(x, *weights)]


def logistic(xp, jit, rng):
    """200 steps of Adam on a logistic regression of 256 x 16, with the step's number."""
    x, y = xp.asarray(rng.standard_normal((256, 16))), xp.asarray(rng.integers(0, 2, 256) * 1.0)

    @jit
    def step(w, m, v, t):
        gradient = x.T @ (1 / (1 + xp.exp(-(x @ w))) - y) / 256
        m, v = 0.9 * m + 0.1 * gradient, 0.999 * v + 0.001 * gradient**2
        return w - 0.01 * m / (1 - 0.9**t) / (xp.sqrt(v / (1 - 0.999**t)) + 1e-8), m, v

    def run():
        w, m, v = xp.zeros(16), xp.zeros(16), xp.zeros(16)
        for t in range(1, 201):
            w, m, v = step(w, m, v, t)
        return [w]

    return run


def spectral(xp, jit, rng):
    """10 steps of diffusion and reaction on 512 x 512, by real FFTs."""
    start = xp.asarray(rng.random((512, 512)))
    waves = np.fft.fftfreq(512)[:, None] ** 2 + np.fft.rfftfreq(512) ** 2
    decay = xp.asarray(np.exp(-20 * waves))

    @jit
    def step(u):
        return xp.fft.irfft2(xp.fft.rfft2(u + 0.1 * u * (1 - u)) * decay)

    def run():
        u = start
        for _ in range(10):
            u = step(u)
        return [u]

    return run


def pagerank(xp, jit, rng):
    """10 rounds over 1M edges among 100,000 nodes, by a gather and `bincount`."""
    sources, targets = (xp.asarray(each) for each in rng.integers(0, 10**5, (2, 10**6)))

    def run():
        rank, degree = xp.ones(10**5), xp.maximum(xp.bincount(sources, minlength=10**5), 1)
        for _ in range(10):
            rank = 0.15 + 0.85 * xp.bincount(targets, (rank / degree)[sources], minlength=10**5)
        return [rank]

    return run


def table(xp, jit, rng):
    """Filter, rank and group a table of 500,000 rows."""
    keys, values = xp.asarray(rng.integers(0, 5000, 500_000)), xp.asarray(rng.random(500_000))
    chosen = xp.asarray(rng.integers(0, 5000, 300))

    def run():
        kept = values[xp.isin(keys, chosen) & (values > 0.1)]
        groups, counts = xp.unique(keys, return_counts=True)
        best = keys[xp.argsort(values)[-100:]]
        return [xp.median(kept), xp.cumsum(kept), groups[xp.argmax(counts)], best]

    return run


def paths(xp, jit, rng):
    """Statistics of 4000 random walks of 500 steps."""
    shocks = xp.asarray(rng.standard_normal((4000, 500)))

    @jit
    def f(shocks):
        prices = 100 * xp.exp(xp.cumsum(0.0001 + 0.01 * shocks, axis=1))
        payoff = xp.maximum(xp.mean(prices, axis=1) - 100, 0)
        return [xp.mean(payoff), xp.std(prices, axis=0), xp.argmax(prices, axis=1)]

    return lambda: f(shocks)


def image(xp, jit, rng):
    """Grey, pad, Sobel and threshold a 1024 x 1024 RGB image of bytes."""
    pixels = xp.asarray(rng.integers(0, 256, (1024, 1024, 3), np.uint8))

    @jit
    def f(pixels):
        colours = pixels.astype(xp.float32) / 255
        grey = 0.299 * colours[..., 0] + 0.587 * colours[..., 1] + 0.114 * colours[..., 2]
        grey = xp.pad(grey, 1, mode="edge")
        down, across = grey[:-2] + 2 * grey[1:-1] + grey[2:], grey[2:] - grey[:-2]
        dx, dy = down[:, 2:] - down[:, :-2], across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:]
        edges = xp.sqrt(dx * dx + dy * dy)
        return [xp.where(edges > 0.2, edges, 0)]

    return lambda: f(pixels)


def kalman(xp, jit, rng):
    """10 updates of 5000 Kalman filters with 4 states."""
    move, sense = xp.asarray(np.eye(4) + 0.1 * np.eye(4, k=2)), xp.asarray(np.eye(2, 4))
    start = xp.asarray(np.eye(4) * rng.uniform(1, 2, (5000, 1, 1)))

    @jit
    def step(spread):
        spread = move @ spread @ move.T + 0.01 * xp.eye(4)
        gain = spread @ sense.T @ xp.linalg.inv(sense @ spread @ sense.T + xp.eye(2))
        return spread - gain @ sense @ spread

    def run():
        spread = start
        for _ in range(10):
            spread = step(spread)
        return [spread]

    return run


# Each with the relative error that it may have.
PROGRAMS = {
    life: 0,
    nbody: 1e-9,
    transformer: 1e-3,
    logistic: 1e-7,
    spectral: 1e-9,
    pagerank: 1e-9,
    table: 1e-9,
    paths: 1e-9,
    image: 1e-4,
    kalman: 1e-9,
}
