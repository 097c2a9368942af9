"""`weftcl info`: print what the platforms offer, as clinfo does."""

import argparse
import re
import sys

from weftcl import __version__
from weftcl.cli import CommandError
from weftcl.cli._reports import add_run, add_timeout, device_number, read_reports, warn, write
from weftcl.cli._terminal import progress
from weftcl.report.model import KERNEL_MULTIPLE, Report
from weftcl.report.printing import Form, render_selection
from weftcl.report.printing.selection import Selection

_EXAMPLES = """examples:
  weftcl info --summary
  weftcl info -d 0:0 --prop global-mem-size
  weftcl info --from pasted.txt --list"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add("--human", dest="raw", action="store_false", help="labels in words (the default)")
    add("--raw", action="store_true", help="CL_* names, one property a line")
    add("--json", action="store_true", help="clinfo's JSON")
    add("-l", "--list", action="store_true", help="only the names of platforms and devices")
    add("--summary", action="store_true", help="a row for each device, and the files behind it")
    add("-d", "--device", action="append", default=[], metavar="P:D", help="only this device")
    add("--prop", action="append", default=[], metavar="NAME", help="only names that hold this")
    add("-a", "--all-props", action="store_true", help="try every query; show those that work")
    add("-A", "--always-all-props", action="store_true", help="try every query; show failures too")
    add("--image-formats", action="store_true", help="add the supported image formats")
    add("--offline", action="store_true", help="add AMD's offline devices")
    add("--null-platform", action="store_true", help="add the NULL platform as one more")
    add("--from", dest="path", metavar="FILE", help="print a saved report; - is standard input")
    add_run(parser)
    add_timeout(parser)
    add("-?", action="help", help=argparse.SUPPRESS)
    add("-v", "--version", action="version", version=f"weftcl {__version__}")
    parser.set_defaults(raw=False, other_options=[])


def run(args: argparse.Namespace) -> int:
    for word in args.other_options:
        if not word.startswith("-"):
            raise CommandError(f"{word!r} is not an option; a saved report goes after --from")
        warn("info", f"ignoring the unknown option {word!r}, as clinfo does")
    selection = Selection(
        frozenset(map(device_number, args.device)), (*map(_name_part, args.prop),)
    )
    form = _form(args)
    if args.path is None:
        report = _ask_machine(args, selection, form)
    else:
        (report,) = read_reports("info", args.path, args.runs[-1:])
        if report.unparsed:
            count = len(report.unparsed)
            warn("info", f"left out {count} line(s) not understood; `weftcl parse` lists them")
    write(render_selection(report, form, selection))
    for failure in report.failures:
        warn("info", failure)
    return 0


def _name_part(text: str) -> str:
    if not re.fullmatch(r"[\w-]+", text):
        raise CommandError(f"{text!r} cannot be part of a property's name, such as max-compute")
    return text.upper().replace("-", "_")


def _form(args: argparse.Namespace) -> Form:
    if args.summary:
        if args.json or args.list or args.raw or args.prop:
            raise CommandError("--summary goes with none of --json, --list, --raw and --prop")
        return "summary"
    if args.json:
        return "json-list" if args.list else "json"
    if args.raw or args.prop:
        return "raw-list" if args.list else "raw"
    return "list" if args.list else "human"


def _ask_machine(args: argparse.Namespace, selection: Selection, form: Form) -> Report:
    from weftcl.report.live.describe import Scope  # A saved report needs no ctypes.
    from weftcl.report.live.survey import survey

    scope = Scope(
        names_only=args.list,
        kernel=form != "summary" and selection.has_property(KERNEL_MULTIPLE),
        image_formats=args.image_formats,
        offline=args.offline,
        try_all=args.all_props or args.always_all_props,
        keep_all_errors=args.always_all_props,
    )
    with progress("asking each driver"):
        found = survey(scope, args.timeout, args.null_platform)
    for driver in found.drivers:
        sys.stderr.writelines(f"{line}\n" for line in driver.outcome.output)
    if not found.report.devices or any(driver.load_error for driver in found.drivers):
        warn("info", "a driver or device is missing; `weftcl doctor` says why")
    return found.report
