"""`weftcl run`."""

import argparse
import ctypes
import errno
import os
import signal
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from weftcl.cli import CommandError
from weftcl.cli._icd import ICD_NAME, SYSTEM_VENDORS, conda_vendors, driver_library, replace_file
from weftcl.cli._watching import IGNORED_BY_PYTHON, CannotStart, Watcher, run_watched
from weftcl.protocol.encoding import digest, encode

_LOADER = "libOpenCL.so.1"
_NOT_FOUND, _NOT_EXECUTABLE = 127, 126  # Shells use the same statuses.


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- PROGRAM [ARGUMENT ...]"
    parser.add_argument("--only", action="store_true", help="hide the other platforms")
    parser.add_argument(
        "--as-gpu", action="store_true", help="offer the CPU device, alone, as if it were a GPU"
    )
    for option, mode, text in (
        ("--check", "1", "find bad accesses, barriers and divisions, and races on local memory"),
        ("--check=races", "races", "find races on global memory too"),
    ):  # Two flags, since an optional value would swallow the program's name.
        parser.add_argument(option, dest="check", action="store_const", const=mode, help=text)
    parser.add_argument(
        "--ignore",
        metavar="KIND[:KERNEL]",
        action="append",
        default=[],
        help="check, but pass over this kind of finding; may be repeated",
    )
    parser.add_argument(
        "--findings", metavar="FILE", type=Path, help="check, and write the findings as JSON"
    )
    parser.add_argument(
        "--profile", action="store_true", help="print the time in each kernel, line and transfer"
    )
    parser.add_argument(
        "--trace", metavar="FILE", type=Path, help="profile, and write a trace that Perfetto opens"
    )
    parser.add_argument(
        "--dump", metavar="DIR", type=Path, help="save each program that is built, with its options"
    )
    parser.add_argument("program", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    parser.epilog = "example: weftcl run --only -- clinfo -l"


def run(args: argparse.Namespace) -> int:
    program = args.program[1:] if args.program[:1] == ["--"] else args.program
    if not program or not program[0]:
        raise CommandError("name a program to run, as in `weftcl run -- clinfo -l`")
    args.only |= args.as_gpu
    variables = environment(args.only) | {"_WEFTCL_RUN": "1"}
    if args.as_gpu:
        variables["WEFTCL_AS_GPU"] = "1"
    try:
        if watchers := list(_watchers(args)):
            return run_watched(program, variables, watchers, _private_folder())
        _become(program, variables)
    except CannotStart as error:
        print(f"weftcl run: cannot run {program[0]}: {error.strerror}", file=sys.stderr)
        return _NOT_FOUND if error.errno == errno.ENOENT else _NOT_EXECUTABLE


def _watchers(args: argparse.Namespace) -> Iterator[Watcher]:
    advice = "if the program chose another platform, add --only"
    if args.only:
        advice = "the program may have ended early, or chosen not to use OpenCL"
    if args.dump:
        from weftcl.cli._dumping import Dumper

        yield Dumper(args.dump)
    if args.profile or args.trace:
        from weftcl.cli._profile import Profiler

        yield Profiler(args.trace, advice)
    if args.check or args.ignore or args.findings:
        from weftcl.cli._checking import Checker

        yield Checker(args.check or "1", args.ignore, args.findings, advice)


def _become(program: list[str], variables: dict[str, str]) -> NoReturn:
    for number in IGNORED_BY_PYTHON:
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(program[0], program, variables)
    except OSError as error:
        raise CannotStart(*error.args) from None


def environment(only: bool) -> dict[str, str]:
    """Give an environment in which a program finds WeftCL through any ICD loader, or none."""
    ours = os.fsencode(driver_library())
    others = [] if only else list(dict.fromkeys(_other_platforms()))
    folder = _vendors_folder([ours, *others])
    variables = dict(os.environ)
    variables["WEFTCL_PYTHON"] = sys.executable
    variables["OCL_ICD_VENDORS"] = f"{folder}/"  # The CUDA toolkit's loader needs the slash.
    if only:
        variables.pop("OCL_ICD_FILENAMES", None)
        # The sycl.conf that comes with Intel's compiler lists only Intel's CPU runtime.
        variables.setdefault("SYCL_DEVICE_ALLOWLIST", "")
    if not _has_loader():
        search = filter(None, [variables.get("LD_LIBRARY_PATH"), str(folder)])
        variables["LD_LIBRARY_PATH"] = os.pathsep.join(search)
    return variables


def _other_platforms() -> Iterator[bytes]:
    """The libraries that the program would have been given, less any copy of WeftCL."""
    chosen = os.environ.get("OCL_ICD_VENDORS", "")
    usual = Path(os.environ.get("OPENCL_VENDOR_PATH") or SYSTEM_VENDORS)
    if chosen.endswith(".icd"):  # ocl-icd takes one file or one library in place of a folder.
        files = [usual / chosen, Path(chosen)]
    elif chosen and not os.path.isdir(chosen):
        yield os.fsencode(chosen)
        return
    else:
        conda = conda_vendors(os.environ.get("CONDA_PREFIX", ""))
        folders = [Path(chosen)] if chosen else [usual, *filter(None, [conda])]
        files = [file for folder in folders for file in sorted(folder.glob("*.icd"))]
    for file in files:
        with suppress(OSError):  # Loaders pass over such a file too.
            library = file.read_bytes().partition(b"\n")[0]
            if library and not library.endswith(b"/libweftcl.so"):
                yield library


def _vendors_folder(libraries: list[bytes]) -> Path:
    """A folder of .icd files, which also holds the driver under the names of a loader.

    It outlives this process, which becomes the program, so it is named after its contents.
    """
    try:
        folder = _private_folder() / digest(encode(tuple(libraries))).hex()[:16]
        folder.mkdir(mode=0o700, exist_ok=True)
        for index, library in enumerate(libraries):
            name = f"{index:02}-{'other.icd' if index else ICD_NAME}"
            replace_file(folder / name, library + b"\n")
        for name in (_LOADER, "libOpenCL.so"):
            with suppress(FileExistsError):
                (folder / name).symlink_to(driver_library())
    except OSError as error:
        raise CommandError(f"cannot make a temporary folder ({error}); set TMPDIR") from None
    return folder


def _private_folder() -> Path:
    root = Path(tempfile.gettempdir(), f"weftcl-{os.geteuid()}")
    root.mkdir(mode=0o700, exist_ok=True)
    status = root.lstat()
    if status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise CommandError(f"other users can write to {root}; remove it, or set TMPDIR")
    return root


def _has_loader() -> bool:
    try:
        ctypes.CDLL(_LOADER)
    except OSError:
        return False
    return True
