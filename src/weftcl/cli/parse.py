"""`weftcl parse`: turn a pasted report into JSON."""

import argparse

from weftcl.cli._reports import add_run, read_reports, write
from weftcl.report.printing import dump
from weftcl.report.printing.document import to_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: weftcl parse pasted.txt | jq '.platforms[].devices[].name'"
    parser.add_argument("path", metavar="FILE", help="the report; - is standard input")
    add_run(parser)


def run(args: argparse.Namespace) -> int:
    write(dump(to_json(*read_reports("parse", args.path, args.runs[-1:]))))
    return 0
