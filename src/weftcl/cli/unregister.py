"""`weftcl unregister`."""

import argparse

from weftcl.cli import CommandError
from weftcl.cli._icd import ICD_NAME
from weftcl.cli.register import add_folder_option


def configure(parser: argparse.ArgumentParser) -> None:
    add_folder_option(parser)
    parser.epilog = "example: weftcl unregister --dir ~/vendors"


def run(args: argparse.Namespace) -> int:
    path = args.dir / ICD_NAME
    try:
        path.unlink()
    except FileNotFoundError:
        print(f"Nothing to remove: there is no {path}")
    except OSError as error:
        raise CommandError(f"cannot remove {path}: {error.strerror}") from None
    else:
        print(f"Removed {path}")
    return 0
