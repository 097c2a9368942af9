"""Time weftcl.tensor beside NumPy, or beside CuPy on a GPU, on the same code and data.

    python benchmarks/tensor/run.py
    python benchmarks/tensor/run.py --device gpu --peer cupy chain

Each result is checked against NumPy's. A time covers making the result and waiting for it, with
kernels already built, and is the best of several rounds that alternate between the libraries.
"""

import argparse
import importlib
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import weftcl.tensor

ROUND_SECONDS = 0.1


class Case(NamedTuple):
    compute: Callable
    shapes: list[tuple[int, ...]]
    goal: float | None  # times NumPy's speed on the CPU


def chain(xp, a, b, c):
    return xp.sqrt(a * a + b * b) * 0.5 + c * a - b


def blur(xp, image):
    parts = (slice(None, -2), slice(1, -1), slice(2, None))
    first, *rest = (image[rows, columns] for rows in parts for columns in parts)
    return sum(rest, first) / 9


def kmeans_step(xp, points, centres):
    distances = xp.sum((points[:, None, :] - centres[None, :, :]) ** 2, axis=2)
    nearest = xp.argmin(distances, axis=1)
    members = (nearest[:, None] == xp.arange(len(centres))).astype(xp.float32)
    return members.T @ points / xp.sum(members, axis=0)[:, None]


def softmax(xp, x):
    odds = xp.exp(x - xp.max(x, axis=1, keepdims=True))
    return odds / xp.sum(odds, axis=1, keepdims=True)


CASES = {
    "chain": Case(chain, [(1 << 22,)] * 3, 3),
    "blur": Case(blur, [(2048, 2048)], 3),
    "kmeans": Case(kmeans_step, [(100_000, 8), (16, 8)], 3),
    "softmax": Case(softmax, [(4096, 1024)], 3),
    "sum-rows": Case(lambda xp, x: xp.sum(x, axis=1), [(2048, 2048)], 0.8),
    "sum-columns": Case(lambda xp, x: xp.sum(x, axis=0), [(2048, 2048)], 0.8),
    "matmul": Case(lambda xp, a, b: a @ b, [(1024, 1024)] * 2, 0.5),
    "add-100": Case(lambda xp, a, b: a + b, [(100,)] * 2, None),
}


def runner(xp, case, arrays, batch=1):
    """A function that computes the case `batch` times with a library, and then waits."""
    operands = [xp.asarray(each) for each in arrays]
    if xp.__name__ == "cupy":
        wait = xp.cuda.runtime.deviceSynchronize
    else:
        wait = getattr(xp, "synchronize", lambda: None)
    # A result that nobody uses would never be computed.
    start = xp.Tensor.storage_offset if xp is weftcl.tensor else id

    def run():
        for _ in range(batch - 1):
            start(case.compute(xp, *operands))
        result = case.compute(xp, *operands)
        wait()
        return result

    return run


def median_seconds(run):
    times, end = [], time.perf_counter() + ROUND_SECONDS
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def measure(case, peer, rounds, batch):
    rng = np.random.default_rng(0)
    arrays = [rng.random(shape, np.float32) for shape in case.shapes]
    runs = [runner(xp, case, arrays, batch) for xp in (weftcl.tensor, peer)]
    np.testing.assert_allclose(runs[0]().numpy(), case.compute(np, *arrays), rtol=1e-3, atol=1e-6)
    best = [float("inf")] * 2
    for _ in range(rounds):
        for side, run in enumerate(runs):
            best[side] = min(best[side], median_seconds(run) / batch)
            time.sleep(0.15)  # OpenBLAS's threads spin for about 0.1 s after their work
    return best


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of: {', '.join(CASES)}")
    parser.add_argument("--device", default="cpu", help="as for weftcl.tensor.get_device")
    parser.add_argument("--peer", choices=("numpy", "cupy"), default="numpy")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--batch", type=int, default=1, help="results to compute for each wait")
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        sys.exit(f"no case is named {min(unknown)}")
    peer = importlib.import_module(args.peer)
    with weftcl.tensor.get_device(args.device) as device:
        print(f"{device}, beside {args.peer} {peer.__version__}")
        print(f"{'case':12} {'ours, us':>10} {args.peer + ', us':>10} {'speed':>7} {'goal':>5}")
        for name in args.cases or CASES:
            ours, theirs = measure(CASES[name], peer, args.rounds, args.batch)
            goal = (peer is np and CASES[name].goal) or ""
            print(
                f"{name:12} {ours * 1e6:10.1f} {theirs * 1e6:10.1f} {theirs / ours:6.2f}x {goal:5}"
            )


if __name__ == "__main__":
    main()
