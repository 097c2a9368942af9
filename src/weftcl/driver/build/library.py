"""Compile what has changed, on all cores, and link it."""

import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from weftcl.driver.build import constants, messages

DRIVER = Path(__file__).parents[1]
_OLDEST_GLIBC = "2.28"
_PRECOMPILED = DRIVER / "support" / "standard.h"
LANGUAGE = ("-std=c++20", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Wno-missing-field-initializers")
_CODE = ("-Werror", "-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections")
_LINKING = ("-shared", "-Wl,-Bsymbolic", "-Wl,-z,nodelete", "-Wl,--gc-sections")


class Toolchain(NamedTuple):
    command: tuple[str, ...]
    """It compiles and it links."""
    is_clang: bool = True


def zig(machine: str = os.uname().machine, symbols: bool = False) -> Toolchain:
    """The pinned compiler. It links libc++ statically, so the library needs libc alone."""
    import ziglang  # type: ignore[import-untyped]

    program = str(Path(ziglang.__file__).with_name("zig"))
    target = f"{machine}-linux-gnu.{_OLDEST_GLIBC}"
    details = ("-gline-tables-only",) if symbols else ("-g0", "-s")
    return Toolchain((program, "c++", "-target", target, "-O2", *details))


def sanitizing(sanitizers: str) -> Toolchain:
    """The system's compiler, because zig has no AddressSanitizer."""
    options = ("-O1", "-g1", f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all")
    return Toolchain(("g++", *options), is_clang=False)


def sources() -> list[Path]:
    return sorted(DRIVER.rglob("*.cpp"))


def generate(scratch: Path) -> list[Path]:
    """Write `scratch`/generated. A file that stays the same keeps its time."""
    files: dict[str, Iterable[str]] = {
        "opencl.h": constants.opencl_header(),
        "layouts.h": constants.layouts_header(),
        "messages.h": messages.header(),
    }
    folder = scratch / "generated"
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in files.items():
        path, text = folder / name, "\n".join(lines) + "\n"
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
    return [folder / name for name in files if name.endswith(".cpp")]


class Compiler:
    """Keeps each object file with a digest of its command and of the project's files that it read."""

    def __init__(self, toolchain: Toolchain, scratch: Path) -> None:
        self._scratch = scratch
        self._command = [*toolchain.command, *LANGUAGE, *_CODE, f"-I{DRIVER}", f"-I{scratch}"]
        header = scratch / "standard.h"
        if not header.exists() or header.read_text() != _standard_includes():
            header.write_text(_standard_includes())
        precompiled = scratch / ("standard.pch" if toolchain.is_clang else "standard.h.gch")
        self._update(header, precompiled, ["-x", "c++-header"])
        if toolchain.is_clang:
            self._command += ["-Wexit-time-destructors", "-include-pch", str(precompiled)]
        else:
            self._command += ["-include", str(header)]

    def compile_all(self, paths: Sequence[Path]) -> list[Path]:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            outcomes = [pool.submit(self._compile, path) for path in paths]
        return [outcome.result() for outcome in outcomes]

    def _compile(self, source: Path) -> Path:
        output = self._scratch / f"{source.parent.name}-{source.stem}.o"
        self._update(source, output, ["-c"])
        return output

    def _update(self, source: Path, output: Path, options: list[str]) -> None:
        stamp, inputs = Path(f"{output}.stamp"), Path(f"{output}.d")
        if output.exists() and stamp.exists() and stamp.read_text() == self._digest(inputs):
            return
        stamp.unlink(missing_ok=True)
        command = [*self._command, "-MD", "-MF", str(inputs), *options, str(source)]
        subprocess.run([*command, "-o", str(output)], check=True)
        stamp.write_text(self._digest(inputs))

    def _digest(self, inputs: Path) -> str:
        state = sha256(repr(self._command).encode())
        names = inputs.read_text().replace("\\\n", " ").replace("\\ ", "\0").split()[1:]
        for name in (name.replace("\0", " ") for name in names):
            if name.startswith((str(DRIVER), str(self._scratch))) and name.endswith((".h", ".cpp")):
                state.update(Path(name).read_bytes() if os.path.exists(name) else b"gone")
        return state.hexdigest()


def build(out_dir: Path, scratch: Path, toolchain: Toolchain) -> Path:
    """Write `out_dir`/libweftcl.so, atomically. Object files stay in `scratch` for the next time."""
    generated = generate(scratch)
    objects = Compiler(toolchain, scratch).compile_all([*generated, *sources()])
    out_dir.mkdir(parents=True, exist_ok=True)
    library, fresh = out_dir / "libweftcl.so", out_dir / f"libweftcl.{os.getpid()}.so"
    command = [*toolchain.command, *_LINKING, *map(str, objects), "-ldl", "-lpthread"]
    subprocess.run([*command, "-o", str(fresh)], check=True, stdout=sys.stderr)
    os.replace(fresh, library)
    return library


def _standard_includes() -> str:
    lines = _PRECOMPILED.read_text().splitlines(keepends=True)
    return "".join(line for line in lines if line.startswith("#include"))
