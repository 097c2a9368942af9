"""`weftcl warm`."""

import argparse
import stat
import subprocess
from pathlib import Path

from weftcl.cli import CommandError
from weftcl.cli._terminal import progress
from weftcl.cli.run import environment
from weftcl.protocol.messages import CACHE_LAYOUT, CACHE_SUFFIX
from weftcl.service.cache import Cache

_ALL_READ = stat.S_IRUSR | stat.S_IRGRP | stat.S_IROTH
_ALL_ENTER = stat.S_IXUSR | stat.S_IXGRP | stat.S_IXOTH


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DIR -- PROGRAM [ARGUMENT ...]"
    parser.add_argument("folder", metavar="DIR", type=Path, help="the cache to make or add to")
    parser.add_argument("program", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    parser.epilog = (
        "example:\n"
        "  weftcl warm /opt/kernels -- python simulate.py --steps 100\n"
        "  WEFTCL_SHARED_CACHE=/opt/kernels python simulate.py"
    )


def run(args: argparse.Namespace) -> int:
    program = args.program[1:] if args.program[:1] == ["--"] else args.program
    if not program or not program[0]:
        raise CommandError("name a program to run, as in `weftcl warm kernels -- ./simulate`")
    entries = args.folder.resolve() / CACHE_LAYOUT
    cache = Cache("", str(entries), 0)
    if not cache.attend():
        raise CommandError(f"{entries} must be a folder that you can write, and nobody else")
    variables = environment(only=True) | {"WEFTCL_CACHE_DIR": str(entries.parent)}
    variables.pop("WEFTCL_SHARED_CACHE", None)  # What is found there would be missing here.
    try:
        status = subprocess.run(program, env=variables, check=False).returncode
    except OSError as error:
        raise CommandError(f"cannot run {program[0]}: {error.strerror}") from None
    with progress("compiling the hot kernels"):
        cache.wait_for_services()
    files = list(entries.glob(f"*{CACHE_SUFFIX}"))
    for folder in (entries.parent, entries):
        folder.chmod(folder.stat().st_mode | _ALL_READ | _ALL_ENTER)
    for file in files:
        file.chmod(file.stat().st_mode | _ALL_READ)
    mebibytes = sum(file.stat().st_size for file in files) / 2**20
    print(f"{args.folder} holds {len(files)} entries, {mebibytes:.1f} MiB")
    return status if status >= 0 else 128 - status
