"""Compile the built-in library to bitcode: `python -m weftcl.compiler.builtins.build`.

The bitcode is not optimized: a kernel takes the few functions it calls and optimizes them in place.
"""

import hashlib
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from weftcl.compiler import toolchain
from weftcl.compiler.builtins import HEADER, LIBRARY, NAMES, SOURCES
from weftcl.compiler.errors import BuildError
from weftcl.compiler.retarget import strip_spir

_CLANG = ["-cc1", "-triple", "spir64-unknown-unknown", "-disable-llvm-passes"]
_OPENCL = [
    *_CLANG,
    *("-x", "cl", "-cl-std=CL3.0", "-fdeclare-opencl-builtins", "-O2", "-Wall", "-Werror"),
    *("-ffp-contract=off", "-cl-fp32-correctly-rounded-divide-sqrt", "-relaxed-aliasing"),
    *("-fno-convergent-functions", "-disable-lifetime-markers", "-discard-value-names"),
    *("-ferror-limit", "5"),
]
_TO_BITCODE = [*_CLANG, "-x", "ir", "-emit-llvm-bc", "-w", "-o", "-", "-"]
_DEFINITION = re.compile(r"^define (?!internal)[^@\n]*@(\w+)\(", re.MULTILINE)


def build(out_dir: Path, cache: Path | None = None) -> None:
    """Write the library into `out_dir`. Files already compiled into `cache` are not done again."""
    if cache is None:
        with TemporaryDirectory() as scratch:
            build(out_dir, Path(scratch))
        return
    out_dir.mkdir(parents=True, exist_ok=True)
    cache.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        parts = list(
            pool.map(lambda source: _compile(source, cache), sorted(SOURCES.rglob("*.cl")))
        )
    links = [word for part in parts for word in ("-mlink-bitcode-file", str(part))]
    _replace(out_dir / LIBRARY.name, toolchain.pipe([*_TO_BITCODE, *links]))
    names = b"".join(part.with_suffix(".names").read_bytes() for part in parts)
    _replace(out_dir / NAMES.name, names)


def _compile(source: Path, cache: Path) -> Path:
    """Return the file's bitcode. The names that it defines lie beside it."""
    arguments = [*_OPENCL, "-I", str(SOURCES), "-include", str(HEADER), str(source), "-o", "-"]
    key = hashlib.sha256(repr(arguments).encode() + toolchain.pipe([*arguments, "-E"]))
    part = cache / f"{source.stem}-{key.hexdigest()[:16]}.bc"
    if not part.exists():
        text = strip_spir(toolchain.pipe([*arguments, "-emit-llvm"]).decode())
        names = "".join(f"{name}\n" for name in _DEFINITION.findall(text))
        _replace(part.with_suffix(".names"), names.encode())
        _replace(part, toolchain.pipe(_TO_BITCODE, text.encode()))
    return part


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(path)


if __name__ == "__main__":
    try:
        build(LIBRARY.parent, cache=SOURCES.parents[3] / "build" / "builtins")
    except BuildError as error:
        sys.exit(str(error))
