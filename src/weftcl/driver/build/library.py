"""Compile what has changed, on all cores, and link it.

Each folder is one translation unit, because most of a file's time would go into its headers. So
the private names of a folder's files must differ. Object files are kept under a digest of all that
went into them, in a cache that every checkout shares.
"""

import fcntl
import os
import re
import subprocess
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from weftcl.driver.build import constants, entry_points, messages, processors
from weftcl.driver.build.toolchains import Toolchain

DRIVER = Path(__file__).parents[1]
_LINKING = ("-shared", "-Wl,-Bsymbolic", "-Wl,-z,nodelete", "-Wl,--gc-sections")
_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
_UNUSED_SECONDS = 7 * 24 * 3600


def folders() -> list[Path]:
    return sorted({source.parent for source in DRIVER.rglob("*.cpp")})


def generate(scratch: Path) -> None:
    """Write `scratch`/generated."""
    files: dict[str, Iterable[str]] = {
        "opencl.h": constants.opencl_header(),
        "layouts.h": constants.layouts_header(),
        "messages.h": messages.header(),
        "processors.h": processors.header(),
        "functions.h": entry_points.header(),
        "entry_points.cpp": entry_points.source(),
        "versions.map": entry_points.version_script(),
    }
    for name, lines in files.items():
        _write(scratch / "generated" / name, lines)


class Builder:
    def __init__(self, toolchain: Toolchain, scratch: Path, cache: Path | None = None) -> None:
        self._toolchain = toolchain
        self._scratch = scratch
        self._cache = cache or Path.home() / ".cache" / "weftcl-build"
        self._cache.mkdir(parents=True, exist_ok=True)
        generate(scratch)

    def library(self, out_dir: Path) -> Path:
        versions = f"-Wl,--version-script={self._scratch / 'generated' / 'versions.map'}"
        return self.link(folders(), out_dir / "libweftcl.so", *_LINKING, versions)

    def link(self, paths: Sequence[Path], output: Path, *options: str) -> Path:
        """Link folders and files with the C++ runtime, and replace `output` in one step."""
        folder = self._scratch / "runtime"
        runtime = [_write(folder / name, lines) for name, lines in self._toolchain.runtime()]
        objects = map(str, self.compile([*paths, *runtime]))
        output.parent.mkdir(parents=True, exist_ok=True)
        fresh = output.with_name(f"{output.name}.{os.getpid()}")
        command = [*self._toolchain.link, *options, *objects, "-ldl", "-lpthread"]
        subprocess.run([*command, "-o", str(fresh)], check=True)
        self._forget_unused()
        return fresh.replace(output)

    def compile(self, paths: Sequence[Path]) -> list[Path]:
        """The object file of each folder or file."""
        units = [self._unit_of(path) if path.is_dir() else path for path in paths]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            outcomes = [pool.submit(self._compile, unit) for unit in units]
        return [outcome.result() for outcome in outcomes]

    def _unit_of(self, folder: Path) -> Path:
        names = [str(source.relative_to(DRIVER)) for source in sorted(folder.glob("*.cpp"))]
        if folder.name == "api":
            names.append("generated/entry_points.cpp")
        return _write(self._scratch / f"{folder.name}.cpp", (f'#include "{n}"' for n in names))

    def _compile(self, unit: Path) -> Path:
        toolchain, is_runtime = self._toolchain, unit.parent.name == "runtime"
        options = toolchain.runtime_options if is_runtime else toolchain.options
        digest = self._digest(unit, options)
        output = self._cache / f"{unit.stem}-{digest}.o"
        with output.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # Another build may be making the same file.
            if not output.exists():
                fresh = output.with_suffix(f".{os.getpid()}.o")
                searched = (f"-I{each}" for each in (DRIVER, self._scratch, *toolchain.search_path))
                command = [toolchain.program, *options, *searched, "-c", str(unit)]
                subprocess.run([*command, "-o", str(fresh)], check=True)
                if self._digest(unit, options) != digest:  # A file was edited meanwhile.
                    return fresh
                fresh.replace(output)
        output.touch()
        return output

    def _digest(self, unit: Path, options: Sequence[str]) -> str:
        state = sha256(repr((self._toolchain.version, options)).encode())
        texts, seen = [unit.read_text()], set()
        for text in texts:
            state.update(text.encode())
            for name in _INCLUDE.findall(text):
                places = (root / name for root in (DRIVER, self._scratch, unit.parent))
                if name not in seen and (found := next(filter(Path.exists, places), None)):
                    seen.add(name)
                    texts.append(found.read_text())
        return state.hexdigest()[:32]

    def _forget_unused(self) -> None:
        for path in self._cache.iterdir():
            with suppress(FileNotFoundError):  # Another build has renamed or removed it.
                if path.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                    path.unlink()


def _write(path: Path, lines: Iterable[str]) -> Path:
    """A file that stays the same is not written, since another build may be reading it."""
    text = "\n".join(lines) + "\n"
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return path
