"""Compile the built-in library to bitcode: `python -m weftcl.compiler.builtins.build`.

The bitcode is not optimized: a kernel takes the few functions it calls and optimizes them in place.
"""

import functools
import hashlib
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from tempfile import TemporaryDirectory

from weftcl.compiler.builtins import BUILT, HEADER, INDEX, PARTS, PROTOTYPES, SOURCES
from weftcl.compiler.builtins.prototypes import read_prototypes
from weftcl.compiler.errors import BuildError
from weftcl.compiler.llvm import toolchain
from weftcl.compiler.llvm.arithmetic import FLOAT_TYPES, settle_multiply_adds
from weftcl.compiler.llvm.definedness import define_behaviour
from weftcl.compiler.llvm.outline import Outline
from weftcl.compiler.llvm.retarget import strip_spir

_CLANG = ["-cc1", "-triple", "spir64-unknown-unknown", "-disable-llvm-passes"]
_OPENCL = [
    *_CLANG,
    *("-x", "cl", "-cl-std=CL3.0", "-fdeclare-opencl-builtins", "-O2", "-Wall", "-Werror"),
    *("-ffp-contract=off", "-cl-fp32-correctly-rounded-divide-sqrt", "-relaxed-aliasing"),
    *("-fno-convergent-functions", "-disable-lifetime-markers", "-discard-value-names"),
    *("-fdenormal-fp-math=dynamic", "-ferror-limit", "5"),
]
_TO_BITCODE = [*_CLANG, "-x", "ir", "-emit-llvm-bc", "-w", "-o", "-", "-"]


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
    _install(dict(zip((source.stem for source in sources), parts, strict=True)), out_dir)


def _install(parts: dict[str, Path], out_dir: Path) -> None:
    home, callees = {}, {}
    for part, bitcode in parts.items():
        for line in bitcode.with_suffix(".calls").read_text().splitlines():
            name, *called = line.split()
            home[name], callees[name] = part, called

    users: dict[str, list[str]] = {part: [] for part in parts}
    for name, part in home.items():
        for callee in filter(home.__contains__, callees[name]):
            users[home[callee]].append(part)
    try:
        order = list(TopologicalSorter(users).static_order())
    except CycleError as cycle:
        raise BuildError(f"error: these files call each other: {cycle.args[1]}") from None
    label = {part: f"{position:02}-{part}" for position, part in enumerate(order)}

    @functools.cache
    def needs(name: str) -> frozenset[str]:
        further = map(needs, filter(home.__contains__, callees[name]))
        return frozenset({label[home[name]]}).union(*further)

    folder = out_dir / PARTS
    folder.mkdir(parents=True, exist_ok=True)
    for part, bitcode in parts.items():
        _replace(folder / f"{part}.bc", bitcode.read_bytes())
    declared = (bitcode.with_suffix(".prototypes").read_text() for bitcode in parts.values())
    prototypes = sorted(set("".join(declared).splitlines(keepends=True)))
    names = dict.fromkeys(line.partition(" ")[0] for line in prototypes)
    _replace(out_dir / PROTOTYPES, "".join([" ".join(names), "\n", *prototypes]).encode())
    lines = (" ".join([name, *sorted(needs(name))]) + "\n" for name in home)
    _replace(out_dir / INDEX, "".join(lines).encode())
    for file in folder.glob("*.bc"):
        if file.stem not in parts:
            file.unlink()


def _compile(source: Path, cache: Path) -> Path:
    """Return the file's bitcode. Its prototypes, and what its functions call, lie beside it."""
    arguments = [*_OPENCL, "-I", SOURCES, "-include", HEADER, str(source), "-o", "-"]
    preprocessed = toolchain.pipe([*arguments, "-E", "-P"])
    key = hashlib.sha256(repr(_OPENCL).encode() + preprocessed)
    part = cache / f"{source.stem}-{key.hexdigest()[:16]}.bc"
    if not part.with_suffix(".calls").exists():
        prototypes = "".join(read_prototypes(preprocessed.decode()))
        _replace(part.with_suffix(".prototypes"), prototypes.encode())
        text = define_behaviour(strip_spir(toolchain.pipe([*arguments, "-emit-llvm"]).decode()))
        text = settle_multiply_adds(text, fused=FLOAT_TYPES)
        _replace(part, toolchain.pipe(_TO_BITCODE, text.encode()))
        _replace(part.with_suffix(".calls"), "".join(_outside_calls(Outline(text))).encode())
    return part


def _outside_calls(outline: Outline) -> Iterator[str]:
    """A line for each exported function: its name, then those it reaches in other files."""
    declared = {symbol for symbol, function in outline.functions.items() if not function.source}
    for symbol, function in outline.functions.items():
        if symbol not in declared and not function.linkage:
            outside = (each[1:] for each in outline.reachable([symbol]) if each in declared)
            yield " ".join([function.name, *outside]) + "\n"


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(path)


if __name__ == "__main__":
    try:
        build(Path(BUILT), cache=Path(SOURCES).parents[3] / "build" / "builtins")
    except BuildError as error:
        sys.exit(str(error))
