"""The file by which ICD loaders find the platform."""

import os
from pathlib import Path

from weftcl.cli import CommandError

BUILT = Path(__file__).parents[1] / "_built"
PYTHON_NOTE = BUILT / "python"
"""Names the interpreter of an installation that lies outside that interpreter's prefix."""
ICD_NAME = "weftcl.icd"
SYSTEM_VENDORS = Path("/etc/OpenCL/vendors")


def driver_library() -> Path:
    path = Path(BUILT, "libweftcl.so")
    if not path.is_file():
        raise CommandError(f"{path} is missing; install weftcl again")
    return path


def conda_vendors(prefix: str) -> Path | None:
    """Where the loader of a conda environment looks, if `prefix` is one."""
    is_conda = prefix and Path(prefix, "conda-meta").is_dir()
    return Path(prefix, "etc", "OpenCL", "vendors") if is_conda else None


def replace_file(path: Path, content: bytes) -> None:
    """No loader ever sees the file half written, and every user can read it."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.chmod(0o644)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
