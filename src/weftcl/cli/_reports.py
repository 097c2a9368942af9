"""What the commands that handle reports share."""

import argparse
import re
import sys
from collections.abc import Iterator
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


def read_report(command: str, path: str) -> Report:
    """Says on standard error if the report is cut."""
    from weftcl.report.reading import read  # A live report needs no parser.

    with blaming(path):
        report = read(path)
    if gaps := find_gaps(report):
        warn(command, f"{title_of(path)} is cut: it lacks {'; '.join(gaps[:5])}")
    return report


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
