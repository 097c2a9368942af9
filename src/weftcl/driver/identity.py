"""Which compiler and which processor this is, found without running the compiler."""

import os
import sys
from functools import cache

from weftcl import __version__
from weftcl.protocol.encoding import digest, encode
from weftcl.protocol.kernel import Target

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
BUILT = os.path.join(PACKAGE, "_built")
PYTHON_NOTE = os.path.join(BUILT, "python")
"""Names the interpreter of an installation that lies outside that interpreter's prefix."""

_COMPILER_FOLDERS = ("compiler", "protocol", "driver/building", "_built")
_NOT_COMPILER = ("__pycache__", "libweftcl.so", "python")
_MODEL_FIELDS = ("vendor_id", "cpu family", "model", "stepping", "CPU implementer", "CPU part")


@cache
def driver_version() -> str:
    """Changes whenever the compiler does: clients key their caches on it, and so do we."""
    stamp = _read_note(os.path.join(BUILT, "stamp"))  # A wheel has one; a checkout is edited.
    state = stamp or tuple(_file_times(os.path.join(PACKAGE, part)) for part in _COMPILER_FOLDERS)
    return f"{__version__}+{digest(encode((state, os.environ.get('WEFTCL_ZIG')))).hex()[:12]}"


def _file_times(folder: str) -> tuple[object, ...]:
    times: list[object] = []
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name in _NOT_COMPILER:
            continue
        try:
            times += entry.name, _file_times(entry.path) if entry.is_dir() else _changed(entry)
        except FileNotFoundError:  # An editor's temporary file.
            continue
    return tuple(times)


def _changed(entry: os.DirEntry[str]) -> tuple[int, int]:
    status = entry.stat()
    return status.st_mtime_ns, status.st_size


def _read_note(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read().rstrip(b"\n"))
    except FileNotFoundError:
        return ""


def interpreter() -> str:
    """The installation's Python. The program's own may be another, or no command at all."""
    library = os.path.dirname(os.path.dirname(PACKAGE))  # <prefix>/lib/python3.X
    prefix = os.path.dirname(os.path.dirname(library))
    candidates = (
        os.environ.get("WEFTCL_PYTHON", ""),
        _read_note(PYTHON_NOTE),
        os.path.join(prefix, "bin", os.path.basename(library)),
    )
    usable = (path for path in candidates if os.path.isfile(path) and os.access(path, os.X_OK))
    return next(usable, sys.executable)


@cache
def host_target() -> Target:
    """The compiler gives "native" its LLVM name. Here a digest stands for the features, so that
    machines which share a cache never share code that one of them cannot run."""
    triple = f"{os.uname().machine}-unknown-linux-gnu"
    if chosen := os.environ.get("WEFTCL_CPU"):
        return Target(triple, chosen)
    model = tuple(cpu_info().get(field) for field in _MODEL_FIELDS)
    return Target(triple, "native", (digest(encode((model, _flags()))).hex(),))


def host_vector_bytes() -> int:
    """The size of this processor's widest vector register that we generate code for."""
    flags = _flags()
    return 64 if "avx512f" in flags else 32 if "avx" in flags else 16


def _flags() -> tuple[str, ...]:
    fields = cpu_info()
    return tuple(fields.get("flags", fields.get("Features", "")).split())


@cache
def cpu_info() -> dict[str, str]:
    """The first processor in /proc/cpuinfo. The kernel is slow to list them all."""
    fields = {}
    with open("/proc/cpuinfo", "rb", buffering=1024) as file:
        for line in file:
            name, colon, value = line.decode(errors="replace").partition(":")
            if not colon:
                break
            fields[name.strip()] = value.strip()
    return fields
