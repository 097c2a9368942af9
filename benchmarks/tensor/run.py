"""Time everyday programs on weftcl.tensor and on its peers. A ratio above 1 is a win.

    python benchmarks/tensor/run.py --peer numpy jax
    python benchmarks/tensor/run.py --device gpu --peer cupy

Each program and library has a process of its own, with an empty kernel cache. `first` is the first
call, without imports and device start-up; `steady` is the best later call. Inputs are on the device
beforehand, and a call ends when its results are NumPy arrays, which must equal NumPy's own.
A library that has `jit` gets it round each step, with the Python loops outside.
"""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np

LIBRARIES = {"weftcl": "weftcl.tensor", "numpy": "numpy", "jax": "jax.numpy", "cupy": "cupy"}


def plainly(step):
    return step


def measure(make, allowed, library, seconds):
    xp = importlib.import_module(LIBRARIES[library])
    jit = getattr(xp, "jit", plainly)
    if library == "jax":
        jax = importlib.import_module("jax")
        jax.config.update("jax_enable_x64", True)
        jit = jax.jit
    to_host = getattr(xp, "asnumpy", np.asarray)
    to_host(xp.zeros(1))
    run = make(xp, jit, np.random.default_rng(0))

    def timed():
        start = time.perf_counter()
        results = [to_host(each) for each in run()]
        return time.perf_counter() - start, results

    first, early = timed()
    times, end = [], time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < end:
        took, late = timed()
        times.append(took)
    expected = early if xp is np else make(np, plainly, np.random.default_rng(0))()
    for results in (early, late):
        for got, wanted in zip(results, expected, strict=True):
            error = np.linalg.norm(np.ravel(got - wanted)) / np.linalg.norm(np.ravel(wanted))
            if got.shape != np.shape(wanted) or not error <= allowed:
                sys.exit(f"{make.__name__} on {library} differs from NumPy by {error:.2g}")
    return {"first": first, "steady": min(times)}


def in_child(args, library, names):
    """The times of each program that ran and was right."""
    options = [f"--child={library}", f"--programs={args.programs}", f"--seconds={args.seconds}"]
    with tempfile.TemporaryDirectory() as folder:
        caches = dict.fromkeys(("XDG_CACHE_HOME", "CUPY_CACHE_DIR"), folder)
        env = os.environ | caches | {"WEFTCL_TENSOR_DEVICE": args.device}
        command = [sys.executable, __file__, *options, *names]
        done = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=False)
    return dict(zip(names, map(json.loads, done.stdout.splitlines()), strict=False))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="PROGRAM")
    parser.add_argument("--programs", choices=("programs", "more_programs"), default="programs")
    parser.add_argument("--device", default="cpu", help="as for weftcl.tensor.get_device")
    parser.add_argument("--peer", nargs="*", choices=("numpy", "jax", "cupy"), default=["numpy"])
    parser.add_argument("--seconds", type=float, default=3, help="of later calls, for each")
    parser.add_argument("--quick", action="store_true", help="one process for each library")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    table = importlib.import_module(args.programs).PROGRAMS
    programs = {make.__name__: (make, allowed) for make, allowed in table.items()}
    names = args.names or list(programs)
    if unknown := set(names) - set(programs):
        sys.exit(f"no program is named {min(unknown)}")
    if args.child:
        for name in names:
            print(json.dumps(measure(*programs[name], args.child, args.seconds)), flush=True)
        return 0

    times = {library: {} for library in ("weftcl", *args.peer)}
    print(f"{'ms, first / steady':18}" + "".join(f"{library:>20}" for library in times))
    for group in [names] if args.quick else [[name] for name in names]:
        for library, own in times.items():
            own.update(in_child(args, library, group))
        for name in group:
            cells = (
                f"{1e3 * own[name]['first']:.0f} / {1e3 * own[name]['steady']:7.2f}"
                if name in own
                else "failed"
                for own in times.values()
            )
            print(f"{name:18}" + "".join(f"{cell:>20}" for cell in cells), flush=True)
    ours = times.pop("weftcl")
    for peer, theirs in times.items():
        for key in ("steady", "first") if ours.keys() & theirs else ():
            ratios = [theirs[name][key] / ours[name][key] for name in ours.keys() & theirs]
            print(
                f"{peer}, {key}: {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}"
            )
    return len(ours) < len(names)


if __name__ == "__main__":
    sys.exit(main())
