"""What the commands that handle reports share."""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from weftcl.cli import CommandError
from weftcl.report.controls import one_line
from weftcl.report.gaps import find_gaps
from weftcl.report.model import DEFAULT_TIMEOUT, Report, ReportError


def title_of(path: str) -> str:
    return "standard input" if path == "-" else one_line(path)


@contextmanager
def blaming(path: str) -> Iterator[None]:
    try:
        yield
    except ReportError as error:
        raise CommandError(f"{title_of(path)}: {error}") from error


def read_reports(command: str, path: str, runs: Sequence[int] = ()) -> list[Report]:
    """These runs of a paste, or else its fullest. Says on standard error what is left out."""
    from weftcl.report.reading import parse_runs  # A live report needs no parser.
    from weftcl.report.reading.text import read_bytes

    with blaming(path):
        reading = parse_runs(read_bytes(path))
    reports = [run.report for run in reading.runs]
    if absent := [number for number in runs if not 1 <= number <= len(reports)]:
        raise CommandError(f"{title_of(path)} has no run {absent[0]}; it holds {len(reports)}")
    if len(reports) > 1 and not runs:
        fullest = next(n for n, report in enumerate(reports, 1) if report is reading.report)
        warn(
            command,
            f"{title_of(path)} holds {len(reports)} runs. This is run {fullest}, the fullest; "
            "--run N chooses another, and weftcl doctor compares them",
        )
    chosen = [reports[number - 1] for number in runs] or [reading.report]
    for report in chosen:
        if gaps := find_gaps(report):
            warn(command, f"{title_of(path)} is cut: it lacks {'; '.join(gaps[:5])}")
    return chosen


def add_run(parser: argparse.ArgumentParser, help: str = "") -> None:
    parser.add_argument(
        "--run",
        dest="runs",
        type=int,
        action="append",
        default=[],
        metavar="N",
        help=help or "of several runs in the paste, take this one, counted from 1",
    )


def warn(command: str, message: str) -> None:
    print(f"weftcl {command}: {message}", file=sys.stderr)


def write(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()


def device_number(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9}):([0-9]{1,9})", text)
    if not match:
        raise CommandError(f"{text!r} is not a platform and a device number, such as 0:1")
    return int(match[1]), int(match[2])


def add_timeout(parser: argparse.ArgumentParser) -> None:
    def seconds(text: str) -> float:
        if not 0 < float(text) <= 3600:
            raise ValueError(text)
        return float(text)

    parser.add_argument(
        "--timeout",
        type=seconds,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="give up on a driver that is silent for this long (default: %(default)g)",
    )
