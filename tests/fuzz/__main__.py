"""Check random kernels on a device against the reference.

examples:
  python -m tests.fuzz --seeds 0:5000 --jobs 8
  python -m tests.fuzz --seeds 0:200 --configs width=8,cpu=haswell width=16,specialize=always
  python -m tests.fuzz --seeds 0:200 --device-type gpu
  python -m tests.fuzz --show 17 > kernel.cl
  python -m tests.fuzz --shrink 17 --configs width=8
"""

import argparse
import functools
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor

from rich.console import Console
from rich.progress import Progress

from tests.fuzz.generator import generate
from tests.fuzz.shrink import shrink
from tests.fuzz.workers import CPU_CONFIGURATIONS, check_seed, environment_of, worker_for
from tests.support import NoDevice, devices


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
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="seeds at a time")
    parser.add_argument(
        "--configs",
        nargs="+",
        type=configuration,
        metavar="NAME=VALUE,...",
        help=f"each sets WEFTCL_NAME variables (on WeftCL's CPU: {' '.join(CPU_CONFIGURATIONS)})",
    )
    parser.add_argument("--timeout", type=float, default=60, help="seconds until a job is a hang")
    devices.add_options(parser.add_argument)
    args = parser.parse_args()
    if args.configs is None:
        has_widths = args.platform.lower() in "weftcl" and args.device_type == "cpu"
        args.configs = CPU_CONFIGURATIONS if has_widths else ("default",)
    return args


def progress_bar():
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)


def check_seeds(args):
    check = functools.partial(check_seed, configurations=args.configs, time_limit=args.timeout)
    vectorized = 0
    failed = []
    with ProcessPoolExecutor(args.jobs) as pool:
        results = zip(args.seeds, pool.map(check, args.seeds), strict=True)
        with progress_bar() as progress:
            for seed, verdicts in progress.track(results, len(args.seeds), description="seeds"):
                vectorized += any(verdict.vectorized for verdict in verdicts.values())
                for name, verdict in verdicts.items():
                    if verdict.kind != "ok":
                        detail = " ".join(verdict.detail.split())[:400]
                        print(f"seed {seed} [{name}] {verdict.kind}: {detail}", flush=True)
                if any(verdict.kind != "ok" for verdict in verdicts.values()):
                    failed.append(seed)
    print(f"{len(args.seeds)} kernels, {vectorized} vectorized, {len(failed)} failed", *failed)
    return 1 if failed else 0


def shrink_seed(args):
    kernel, job = generate(args.shrink)
    for name in args.configs:
        worker = worker_for(name, args.timeout)
        if (kind := worker.run(job).kind) != "ok":
            break
    else:
        print(f"seed {args.shrink} passes")
        return 0
    with progress_bar() as progress:
        task = progress.add_task("shrinking", total=None)
        try:
            for smaller in shrink(kernel, lambda candidate: worker.run(candidate).kind == kind):
                kernel = smaller
                progress.update(task, description=f"{len(kernel.source())} characters")
        except KeyboardInterrupt:  # What has been reached is worth printing.
            worker.close()
    verdict = worker.run(kernel.job())
    print(f"{kernel.source()}/* [{name}] {verdict.kind}: {verdict.detail} */")
    return 1


def main():
    args = parse_arguments()
    if args.show is not None:
        print(generate(args.show)[1].source, end="")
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
