"""Compile the built-in library: `python -m weftcl.compiler.builtins.build`.

It is hardly optimized: a kernel takes the few functions that it calls, and optimizes them in place.
"""

import hashlib
import json
import os
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from weftcl.compiler.builtins import BUILT, HEADER, LIBRARY, SOURCES
from weftcl.compiler.builtins.prototypes import read_prototypes
from weftcl.compiler.errors import BuildError
from weftcl.compiler.llvm import definedness, library, toolchain

_OPENCL = [
    *("-cc1", "-triple", "spir64-unknown-unknown", "-disable-llvm-passes"),
    *("-x", "cl", "-cl-std=CL3.0", "-fdeclare-opencl-builtins", "-O2", "-Wall", "-Werror"),
    *("-ffp-contract=off", "-cl-fp32-correctly-rounded-divide-sqrt", "-relaxed-aliasing"),
    *("-fno-convergent-functions", "-disable-lifetime-markers", "-discard-value-names"),
    *("-ferror-limit", "5"),
]


def build(out_dir: Path, cache: Path | None = None) -> None:
    """Write the library into `out_dir`. Files already compiled into `cache` are not done again."""
    if cache is None:
        with TemporaryDirectory() as scratch:
            build(out_dir, Path(scratch))
        return
    cache.mkdir(parents=True, exist_ok=True)
    sources = sorted(Path(SOURCES).rglob("*.cl"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        parts = list(pool.map(lambda source: _compile(source, cache), sources))
    entries: dict[str, str] = {}
    overloads: dict[str, dict[str, None]] = defaultdict(dict)
    for symbols, prototypes in parts:
        for symbol, text in symbols.items():
            if not entries.get(symbol, "").startswith("define "):
                entries[symbol] = text
        for name, declaration in prototypes:
            overloads[name][declaration] = None
    entries |= {f"{name}()": "\n".join(lines) for name, lines in overloads.items()}
    entries["()"] = " ".join(overloads)
    out_dir.mkdir(parents=True, exist_ok=True)
    _replace(out_dir / LIBRARY, "".join(f"\0{key}\n{entries[key]}" for key in sorted(entries)))


def _compile(source: Path, cache: Path) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """The text of each symbol in a file, and the name and prototype of each built-in function."""
    arguments = [*_OPENCL, "-I", SOURCES, "-include", HEADER, str(source), "-o", "-"]
    preprocessed = toolchain.pipe([*arguments, "-E", "-P"])
    key = hashlib.sha256(repr(_OPENCL).encode() + preprocessed)
    for editor in (definedness, library):
        key.update(Path(str(editor.__file__)).read_bytes())
    part = cache / f"{source.stem}-{key.hexdigest()[:16]}.json"
    if not part.exists():
        text = toolchain.pipe([*arguments, "-emit-llvm"]).decode()
        symbols = library.take_apart(
            definedness.define_behaviour(text, is_library=True), source.stem
        )
        _replace(part, json.dumps([symbols, read_prototypes(preprocessed.decode())]))
    symbols, prototypes = json.loads(part.read_text())
    return symbols, prototypes


def _replace(path: Path, content: str) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(content)
    draft.replace(path)


if __name__ == "__main__":
    try:
        build(Path(BUILT), cache=Path(SOURCES).parents[3] / "build" / "builtins")
    except BuildError as error:
        sys.exit(str(error))
