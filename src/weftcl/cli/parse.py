"""`weftcl parse`: turn a pasted report into JSON."""

import argparse

from weftcl.cli._reports import read_report, write
from weftcl.report.printing import dump
from weftcl.report.printing.document import to_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: weftcl parse pasted.txt | jq '.platforms[].devices[].name'"
    parser.add_argument("path", metavar="FILE", help="the report; - is standard input")


def run(args: argparse.Namespace) -> int:
    write(dump(to_json(read_report("parse", args.path))))
    return 0
