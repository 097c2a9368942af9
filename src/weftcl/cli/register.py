"""`weftcl register`."""

import argparse
import os
import sys
from pathlib import Path

from weftcl.cli import CommandError
from weftcl.cli._icd import (
    ICD_NAME,
    PYTHON_NOTE,
    SYSTEM_VENDORS,
    conda_vendors,
    driver_library,
    replace_file,
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_folder_option(parser)
    parser.epilog = (
        "examples:\n"
        '  sudo "$(command -v weftcl)" register\n'
        "  weftcl register --dir ~/vendors && export OCL_ICD_VENDORS=~/vendors/"
    )


def add_folder_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dir",
        type=Path,
        default=conda_vendors(sys.prefix) or SYSTEM_VENDORS,
        help=f"the folder for {ICD_NAME} (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    path = args.dir / ICD_NAME
    try:
        _note_interpreter()
        args.dir.mkdir(parents=True, exist_ok=True)
        replace_file(path, os.fsencode(driver_library()) + b"\n")
    except OSError as error:
        advice = "; use sudo, or --dir" if isinstance(error, PermissionError) else ""
        raise CommandError(f"cannot write {path}: {error.strerror}{advice}") from None
    print(f"Wrote {path}")
    return 0


def _note_interpreter() -> None:
    """The driver finds Python from its own path, which fails for an editable or user install."""
    note = Path(PYTHON_NOTE)
    if not note.parent.resolve().is_relative_to(Path(sys.prefix).resolve()):
        try:
            replace_file(note, os.fsencode(sys.executable) + b"\n")
        except OSError as error:
            raise CommandError(f"cannot write {note}: {error.strerror}") from None
