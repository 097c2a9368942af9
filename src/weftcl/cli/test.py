"""`weftcl test`: build real kernels on a device, and check their results."""

import argparse
import platform
import shlex
from collections import Counter
from contextlib import closing

from weftcl import __version__
from weftcl.cli import CommandError

_EPILOG = """\
examples:
  weftcl test
  weftcl test --device intel kernels.barriers

The exit status is 1 if a check fails or ends in an error."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EPILOG
    parser.add_argument(
        "checks", nargs="*", metavar="CHECK", help="a group, or GROUP.NAME (default: all)"
    )
    parser.add_argument(
        "--device",
        metavar="WHICH",
        help="cpu, gpu, a device's number, or part of a platform's or a device's name"
        " (default: WeftCL's GPU, else its CPU)",
    )
    parser.add_argument("--list", action="store_true", help="name the checks and run none")


def run(args: argparse.Namespace) -> int:
    from weftcl.selftest.groups import all_checks
    from weftcl.selftest.runner import Runner

    checks = all_checks()
    names = _select(list(checks), args.checks)
    if args.list:
        print(*names, sep="\n")
        return 0
    device = args.device or "0"
    statuses = {}
    with closing(Runner(device)) as runner:
        _print_heading(device)
        for name in names:
            print(f"{name:<{max(map(len, names))}}", end="  ", flush=True)
            statuses[name], messages = runner.run(checks[name])
            print(statuses[name], *messages, sep="\n    ")

    counts = Counter(statuses.values())
    print(
        f"\n{counts['passed']} passed, {counts['failed']} failed,"
        f" {counts['error']} ended in an error, {counts['skipped']} skipped"
    )
    bad = [name for name, status in statuses.items() if status in ("failed", "error")]
    if bad:
        options = ["--device", args.device] if args.device else []
        print("To run one again:", shlex.join(["weftcl", "test", *options, bad[0]]))
    return 1 if bad else 0


def _select(names: list[str], wanted: list[str]) -> list[str]:
    groups = {name: name.partition(".")[0] for name in names}
    for word in wanted:
        if word not in groups and word not in groups.values():
            raise CommandError(f"no check or group is named {word!r}; --list shows them all")
    return [name for name in names if not wanted or name in wanted or groups[name] in wanted]


def _print_heading(which: str) -> None:
    import numpy
    import pyopencl

    from weftcl.tensor import get_device

    print(
        f"weftcl {__version__}, pyopencl {pyopencl.VERSION_TEXT}, NumPy {numpy.__version__},"
        f" Python {platform.python_version()}, {platform.platform()}"
    )
    try:
        device = get_device(which).cl_device
    except (ValueError, RuntimeError, pyopencl.Error) as error:
        raise CommandError(str(error)) from None
    print(f"platform: {device.platform.name} ({device.platform.version.strip()})")
    print(f"device: {device.name.strip()} (driver {device.driver_version})\n")
