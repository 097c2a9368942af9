"""Compile what has changed, on all cores, and link it."""

import os
import subprocess
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

from weftcl.driver.build import constants, entry_points, messages
from weftcl.driver.build.toolchains import Toolchain

DRIVER = Path(__file__).parents[1]
LANGUAGE = ("-std=c++20", "-D_GNU_SOURCE")
_WARNINGS = ("-Wall", "-Wextra", "-Wno-missing-field-initializers")
_STRICT = ("-Werror", "-Wexit-time-destructors", "-Wno-missing-designated-field-initializers")
_CODE = ("-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections")
_LINKING = ("-shared", "-Wl,-Bsymbolic", "-Wl,-z,nodelete", "-Wl,--gc-sections")


def sources() -> list[Path]:
    return sorted(DRIVER.rglob("*.cpp"))


def generate(scratch: Path) -> None:
    """Write `scratch`/generated."""
    files: dict[str, Iterable[str]] = {
        "opencl.h": constants.opencl_header(),
        "layouts.h": constants.layouts_header(),
        "messages.h": messages.header(),
        "functions.h": entry_points.header(),
        "entry_points.cpp": entry_points.source(),
        "versions.map": entry_points.version_script(),
    }
    for name, lines in files.items():
        _write(scratch / "generated" / name, lines)


class Builder:
    """Keeps each object file in `scratch`, with a digest of its command and of what it read."""

    def __init__(self, toolchain: Toolchain, scratch: Path) -> None:
        self._toolchain = toolchain
        self._scratch = scratch
        generate(scratch)
        self._options = [*LANGUAGE, f"-I{DRIVER}", f"-I{scratch}"]
        standard = (DRIVER / "support" / "standard.h").read_text().splitlines()
        header = _write(scratch / "standard.h", (line for line in standard if "#include" in line))
        if toolchain.runtime_sources:
            precompiled = self._update(header, scratch / "standard.pch", "-x", "c++-header")
            self._options += [*_WARNINGS, *_STRICT, "-include-pch", str(precompiled)]
        else:
            self._update(header, scratch / "standard.h.gch", "-x", "c++-header")
            self._options += ["-w", "-include", str(header)]

    def compile(self, paths: Sequence[Path]) -> list[Path]:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            outcomes = [pool.submit(self._compile, path) for path in paths]
        return [outcome.result() for outcome in outcomes]

    def link(self, paths: Sequence[Path], output: Path, *options: str) -> Path:
        """Compile `paths` and the C++ runtime, and replace `output` in one step."""
        folder = self._scratch / "runtime"
        runtime = [_write(folder / name, lines) for name, lines in self._toolchain.runtime()]
        objects = map(str, self.compile([*runtime, *paths]))
        output.parent.mkdir(parents=True, exist_ok=True)
        fresh = output.with_name(f"{output.name}.{os.getpid()}")
        command = [*self._toolchain.link, *options, *objects, "-ldl", "-lpthread"]
        subprocess.run([*command, "-o", str(fresh)], check=True)
        return fresh.replace(output)

    def library(self, out_dir: Path) -> Path:
        generated = self._scratch / "generated"
        versions = f"-Wl,--version-script={generated / 'versions.map'}"
        paths = [generated / "entry_points.cpp", *sources()]
        return self.link(paths, out_dir / "libweftcl.so", *_LINKING, versions)

    def _compile(self, source: Path) -> Path:
        return self._update(source, self._scratch / f"{source.parent.name}-{source.stem}.o", "-c")

    def _update(self, source: Path, output: Path, *mode: str) -> Path:
        is_runtime = source.parent == self._scratch / "runtime"
        options = self._toolchain.runtime_options() if is_runtime else self._options
        command = [*self._toolchain.compile, *_CODE, *options, *mode, str(source)]
        stamp, inputs = Path(f"{output}.stamp"), Path(f"{output}.d")
        is_known = output.exists() and stamp.exists()
        if not is_known or stamp.read_text() != self._digest(command, inputs):
            stamp.unlink(missing_ok=True)
            subprocess.run([*command, "-MD", "-MF", str(inputs), "-o", str(output)], check=True)
            stamp.write_text(self._digest(command, inputs))
        return output

    def _digest(self, command: list[str], inputs: Path) -> str:
        """The toolchain is pinned, so only the project's files count."""
        state = sha256(repr(command).encode())
        names = inputs.read_text().replace("\\\n", " ").replace("\\ ", "\0").split()[1:]
        ours = str(DRIVER), str(self._scratch), command[-1]
        for name in (name.replace("\0", " ") for name in names):
            if name.startswith(ours) and name.endswith((".h", ".cpp")):
                state.update(Path(name).read_bytes() if os.path.exists(name) else b"gone")
        return state.hexdigest()


def _write(path: Path, lines: Iterable[str]) -> Path:
    """A file that stays the same keeps its time, which a precompiled header depends on."""
    text = "\n".join(lines) + "\n"
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return path
