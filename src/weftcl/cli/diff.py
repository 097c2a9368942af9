"""`weftcl diff`: show what differs between two reports or two devices."""

import argparse
import shutil
from dataclasses import asdict

from weftcl.cli import CommandError
from weftcl.cli._reports import (
    add_run,
    add_timeout,
    device_number,
    read_reports,
    title_of,
    warn,
    write,
)
from weftcl.cli._terminal import progress
from weftcl.report.difference import compare, compare_devices, side_by_side
from weftcl.report.model import FORMAT_VERSION, Device, Report
from weftcl.report.printing import dump

_EXAMPLES = """examples:
  weftcl diff works.txt fails.txt         two reports
  weftcl diff theirs.txt                  a report and this machine
  weftcl diff theirs.txt -d 0:0 -d 0:1    two devices of one report
  weftcl diff twice.txt --run 1 --run 2   two runs in one paste
  weftcl diff -d 0:0 -d 1:0               two devices of this machine"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("left", nargs="?", metavar="A", help="a report; - is standard input")
    parser.add_argument("right", nargs="?", metavar="B", help="another (default: this machine)")
    parser.add_argument(
        "-d",
        "--device",
        action="append",
        default=[],
        metavar="P:D",
        help="twice: the device on the left and on the right; once: the same on both",
    )
    add_run(parser, "twice: two runs in A, counted from 1; once: that run of A")
    parser.add_argument("--json", action="store_true", help="print the differences as JSON")
    add_timeout(parser)


def run(args: argparse.Namespace) -> int:
    numbers = ["{}:{}".format(*device_number(text)) for text in args.device]
    if len(numbers) > 2 or (args.left is None and len(numbers) < 2):
        raise CommandError("give one or two reports, or two devices such as -d 0:0 -d 0:1")
    titles, reports = _sides(args, is_one_report=args.right is None and len(numbers) == 2)
    if numbers:
        numbers = [numbers[0], numbers[-1]]
        comparison = compare_devices(*map(_device, reports, numbers, titles))
        comparisons = [comparison] if comparison.differences else []
        titles = [f"{title} {number}" for title, number in zip(titles, numbers, strict=True)]
    else:
        comparisons = compare(*reports)
    if args.json:
        write(dump({"format_version": FORMAT_VERSION, "comparisons": [*map(asdict, comparisons)]}))
    else:
        write(side_by_side(comparisons, titles, shutil.get_terminal_size((140, 0)).columns))
    return 0


def _sides(args: argparse.Namespace, is_one_report: bool) -> tuple[list[str], list[Report]]:
    if len(args.runs) > (0 if args.left is None else 2 if args.right is None else 1):
        raise CommandError("give --run once for a run of A, or twice with A alone")
    if len(args.runs) == 2:
        titles = [f"{title_of(args.left)} run {number}" for number in args.runs]
        return titles, read_reports("diff", args.left, args.runs)
    paths = [args.left, args.left if is_one_report else args.right]
    left = _report(args.left, args.runs, args.timeout)
    right = left if paths[0] == paths[1] else _report(args.right, [], args.timeout)
    return ["this machine" if path is None else title_of(path) for path in paths], [left, right]


def _report(path: str | None, runs: list[int], timeout: float) -> Report:
    if path is not None:
        return read_reports("diff", path, runs)[0]
    from weftcl.report.live.survey import query  # Two saved reports need no ctypes.

    with progress("asking each driver"):
        report = query(timeout=timeout)
    for failure in report.failures:
        warn("diff", failure)
    return report


def _device(report: Report, number: str, title: str) -> Device:
    devices = report.numbered_devices()
    if number not in devices:
        raise CommandError(f"{title} has no device {number}; it has {', '.join(devices) or 'none'}")
    return devices[number]
