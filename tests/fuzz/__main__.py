"""Check random kernels on a device against the reference.

examples:
  python -m tests.fuzz --seeds 0:20000 --jobs 16
  python -m tests.fuzz --seeds 0:2000 --shapes flat_index rows --seconds 60
  python -m tests.fuzz --seeds 0:200 --configs width=8,cpu=haswell width=16,specialize=always
  python -m tests.fuzz --seeds 0:200 --device-type gpu
  python -m tests.fuzz --show 17 > kernel.cl
  python -m tests.fuzz --shrink 17
"""

import argparse
import contextlib
import functools
import math
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

from tests.fuzz.generator import SHAPES, generate, shape_of
from tests.fuzz.shrink import shrink
from tests.fuzz.workers import Worker, configurations_for, environment_of, judge, setup_for
from tests.support import NoDevice, devices

_SECONDS_BETWEEN_COUNTS = 10

worker_for = functools.cache(Worker)


def seed_range(text):
    first, end = text.split(":")
    return range(int(first), int(end))


def configuration(text):
    environment_of(text)
    return text


def parse_arguments():
    parser = argparse.ArgumentParser(
        "python -m tests.fuzz",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--seeds", type=seed_range, metavar="A:B", help="check seeds A to B - 1")
    action.add_argument("--show", type=int, metavar="SEED", help="print a kernel and its launch")
    action.add_argument("--shrink", type=int, metavar="SEED", help="print a smaller failing kernel")
    names = list(dict.fromkeys(shape.__name__ for shape in SHAPES))
    parser.add_argument(
        "--shapes",
        nargs="+",
        choices=names,
        default=names,
        metavar="NAME",
        help=f"check only the seeds of these kinds of kernel: {', '.join(names)}",
    )
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="seeds at a time")
    parser.add_argument(
        "--configs",
        nargs="+",
        type=configuration,
        metavar="NAME=VALUE,...",
        help="each sets WEFTCL_NAME variables (on WeftCL's CPU: the general and the specialized"
        " variant, at a width that the seed picks)",
    )
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop after this long")
    parser.add_argument("--first-failure", action="store_true", help="stop at the first failure")
    parser.add_argument("--timeout", type=float, default=60, help="seconds until a job is a hang")
    devices.add_options(parser.add_argument)
    args = parser.parse_args()
    if args.configs is None and (
        args.platform.lower() not in "weftcl" or args.device_type != "cpu"
    ):
        args.configs = ("default",)
    return args


def kernel_of(seed, args):
    return generate(seed, sub_group_size=32 if args.device_type == "gpu" else None)


def verdicts_on(job, configurations, args):
    """The workers stay for the next job."""
    return judge(job, configurations, functools.partial(worker_for, time_limit=args.timeout))


def check_seed(seed, args):
    _, job = kernel_of(seed, args)
    return verdicts_on(job, args.configs or configurations_for(setup_for(seed), job), args)


def check_seeds(args):
    seeds = [seed for seed in args.seeds if shape_of(seed).__name__ in args.shapes]
    checked, vectorized, failed, seed = 0, [], [], None
    started = counted = time.monotonic()

    def print_count(*more):
        heading = f"{time.monotonic() - started:.0f} s, up to seed {seed}:"
        counts = f"{checked} kernels ({sum(vectorized)} vectorized of {len(vectorized)} asked),"
        print(heading, counts, len(failed), "failed", *more, flush=True)

    with ProcessPoolExecutor(args.jobs) as pool:
        results = pool.map(functools.partial(check_seed, args=args), seeds)
        for seed, verdicts in zip(seeds, results, strict=True):
            checked += any(verdict.kind != "skipped" for verdict in verdicts.values())
            vectorized += [v.vectorized for v in verdicts.values() if v.vectorized is not None]
            failures = {name: verdict for name, verdict in verdicts.items() if verdict.failed}
            failed += [seed] * bool(failures)
            for name, verdict in failures.items():
                what = f"seed {seed} ({shape_of(seed).__name__}) [{name}] {verdict.kind}:"
                print(what, _brief(verdict.detail), flush=True)
            if time.monotonic() > started + args.seconds or (failed and args.first_failure):
                break
            if time.monotonic() > counted + _SECONDS_BETWEEN_COUNTS:
                counted = time.monotonic()
                print_count()
        print_count(*failed)
        pool.shutdown(cancel_futures=True)
    return 1 if failed else 0


def _brief(detail):
    """A log names its error first, and a traceback last."""
    line = " ".join(detail.split())
    return line if len(line) < 500 else f"{line[:200]} ... {line[-300:]}"


def shrink_seed(args):
    kernel, job = kernel_of(args.shrink, args)
    configurations = args.configs or configurations_for(setup_for(args.shrink), job)
    verdicts = verdicts_on(job, configurations, args)
    name = next((name for name, verdict in verdicts.items() if verdict.failed), None)
    if name is None:
        print(f"seed {args.shrink} passes")
        return 0
    kind = verdicts[name].kind
    needed = (configurations[0], name) if kind == "differs" else (name,)

    def verdict_on(job):
        return verdicts_on(job, needed, args)[name]

    deadline = time.monotonic() + args.seconds

    def fails(job):
        if time.monotonic() > deadline:
            raise TimeoutError
        return verdict_on(job).kind == kind

    with contextlib.suppress(
        KeyboardInterrupt, TimeoutError
    ):  # What was reached is worth printing.
        for smaller in shrink(kernel, fails):
            kernel = smaller
    print(kernel.source(), end="", flush=True)
    print(f"/* [{name}] {kind}: {verdict_on(kernel.job()).detail} */")
    return 1


def main():
    args = parse_arguments()
    if args.show is not None:
        print(kernel_of(args.show, args)[1].source, end="")
        return 0
    devices.choose(args.platform, args.device_type)
    with tempfile.TemporaryDirectory(prefix="weftcl-fuzz-", ignore_cleanup_errors=True) as cache:
        os.environ.update(WEFTCL_CACHE_DIR=cache, PYOPENCL_NO_CACHE="1")
        try:
            return shrink_seed(args) if args.seeds is None else check_seeds(args)
        except NoDevice as error:
            sys.exit(str(error))


if __name__ == "__main__":
    sys.exit(main())
