"""`weftcl doctor`: say what is wrong with this machine's OpenCL, or with a pasted report."""

import argparse
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import asdict

from weftcl.cli import CommandError
from weftcl.cli._reports import add_timeout, blaming, write
from weftcl.cli._terminal import progress, terminal_columns
from weftcl.report.controls import one_line
from weftcl.report.doctor import Finding, diagnose_paste
from weftcl.report.doctor.needs import parse_needs
from weftcl.report.model import FORMAT_VERSION, Report, ReportError
from weftcl.report.printing import dump, render
from weftcl.report.reading.text import read_bytes

_EXAMPLES = """examples:
  weftcl doctor
  weftcl doctor pasted.txt --need fp64,images,c=1.2,alloc=2GiB

The exit status is 1 if an error was found."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("path", nargs="?", metavar="FILE", help="a paste; - is standard input")
    parser.add_argument(
        "--need",
        action="append",
        default=[],
        metavar="LIST",
        help="what your program needs: fp64, fp16, images, gpu, an extension's name, c=VERSION, "
        "alloc=SIZE, memory=SIZE, local=SIZE",
    )
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    add_timeout(parser)


def run(args: argparse.Namespace) -> int:
    need = ",".join(args.need)
    try:
        parse_needs(need)
    except ReportError as error:
        raise CommandError(str(error)) from error
    if args.path is None:
        report, findings, examined = _examine(need, args.timeout)
    else:
        with blaming(args.path):
            report, findings = diagnose_paste(read_bytes(args.path), need)
        examined = []
    if args.json:
        found = [*map(asdict, findings)]
        write(dump({"format_version": FORMAT_VERSION, "findings": found, "examined": examined}))
    else:
        write("".join(f"{line}\n" for line in _lines(report, findings, examined)))
    return int(any(finding.severity == "error" for finding in findings))


def _examine(need: str, timeout: float) -> tuple[Report, list[Finding], list[str]]:
    from weftcl.report.doctor.machine import examine_machine  # A paste needs no ctypes.
    from weftcl.report.doctor.machine_checks import describe

    with progress("examining this machine") as announce:
        machine, findings = examine_machine(need, timeout, announce)
    return machine.survey.report, findings, [*map(one_line, describe(machine))]


def _lines(report: Report, findings: list[Finding], examined: list[str]) -> Iterator[str]:
    if examined:
        yield from (*examined, "")
    if report.devices:
        yield render(report, "summary")
        if all(device.type and "GPU" not in device.type for device in report.devices):
            yield "None of these devices is a GPU.\n"
    width = min(terminal_columns(), 100) if sys.stdout.isatty() else sys.maxsize
    for finding in findings:
        heading = f"{finding.severity} [{finding.id}]: {finding.verdict}"
        yield from textwrap.wrap(heading, width, subsequent_indent="  ", break_on_hyphens=False)
        yield from (f"    | {line}" for line in finding.evidence)
        yield f"    next: {finding.command}\n"
    problems = sum(finding.severity != "note" for finding in findings)
    if problems:
        yield f"{problems} problem(s) found."
    elif report.devices or examined:
        yield "No problem found."
    else:
        yield "The paste shows neither a device nor a problem. Ask for the whole of `weftcl info`."
