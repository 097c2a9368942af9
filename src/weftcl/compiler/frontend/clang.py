"""Translate OpenCL C to LLVM IR."""

import os
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Literal, NamedTuple

from weftcl.compiler.builtins import HEADER
from weftcl.compiler.errors import BuildError
from weftcl.compiler.frontend import includes, inline_ptx
from weftcl.compiler.frontend.bitcode import SPIR
from weftcl.compiler.llvm import toolchain
from weftcl.protocol.features import Features
from weftcl.protocol.program import FileStates, Options, Source

_ALWAYS = (
    *SPIR,
    *("-x", "cl", "-fdeclare-opencl-builtins", "-cl-kernel-arg-info", "-O2"),
    "-debug-info-kind=line-tables-only",
    *("-disable-llvm-verifier", "-ferror-limit", "20"),
    # Real kernels read floats through int pointers, and other platforms let them.
    "-relaxed-aliasing",
    # These were warnings in the compilers that most kernels were written for.
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
)
_FIRST_VERSIONS = {"cl_khr_depth_images": (1, 2), "cl_khr_subgroups": (2, 0)}
"""These work in every version of the language, but clang warns of enabling them in older ones."""
_KEEP_SOURCE = ("-dwarf-version=5", "-gembed-source")
_LOG_BYTES = 2**20
_NVIDIA = "cl_nv_device_attribute_query"
"""Programs that find NVIDIA's name on a device use inline PTX."""


class Translation(NamedTuple):
    output: bytes
    log: str
    files: FileStates | None
    """None if translating again might give something else, whatever the files hold."""


def translate(
    source: Source,
    options: Options,
    features: Features,
    form: Literal["-emit-llvm", "-emit-llvm-bc"],
    meanwhile: Callable[[], object],
) -> Translation:
    """`meanwhile` is called while clang runs."""
    started = time.time_ns()
    folders = (*(["."] if source.headers else []), *options.include_folders, ".")
    text = _pragmas(source, options.version, features) + _named(source)
    with ExitStack() as stack:
        listing = stack.enter_context(toolchain.memory_file())
        arguments = [
            *_ALWAYS,
            *(_KEEP_SOURCE if options.keeps_source else ["-discard-value-names"]),
            *_language(options.version, features),
            *("-header-include-file", listing, "-sys-header-deps"),
            *includes.embed(source.headers, stack),
            *(f"-I{folder}" for folder in folders),
            *options.flags,
        ]
        compile = [*arguments, "-include", HEADER, form, "-o", "-", "-"]
        job = toolchain.Job(compile, text)
        try:
            meanwhile()
        finally:
            done = job.wait()
        if done.returncode and _NVIDIA in features.extensions and inline_ptx.REFUSAL in done.stderr:
            expanded = toolchain.run([*arguments, "-imacros", HEADER, "-E", "-"], text)
            if expanded.returncode == 0:
                done = toolchain.run(compile, inline_ptx.disguise(expanded.stdout))
        included = includes.read_listing(listing)
    log = done.stderr[:_LOG_BYTES].decode(errors="replace")
    if done.returncode < 0:
        log += f"internal compiler error: clang was ended by signal {-done.returncode}\n"
    if done.returncode != 0:
        raise BuildError(log)
    return Translation(done.stdout, log, includes.states(source, options, included, started))


def _language(version: tuple[int, int], features: Features) -> Iterator[str]:
    """Clang defines the macros of only those extensions and features that it knows."""
    yield "-cl-std=CL{}.{}".format(*version)
    names = [*features.extensions, *(features.c_features if version >= (2, 0) else ())]
    yield "-cl-ext=-all," + ",".join(f"+{name}" for name in names)
    yield from (f"-D{name}=1" for name in names)
    if "__opencl_c_images" in features.c_features:
        yield "-D__IMAGE_SUPPORT__=1"
    if _NVIDIA in features.extensions:
        yield "-Dasm=__asm__"


def _pragmas(source: Source, version: tuple[int, int], features: Features) -> bytes:
    """Introduce the device's extensions, so that clang warns only of enabling others."""
    lines = [f"OPENCL EXTENSION {name} : begin" for name in features.extensions]
    if any(version < v and name.encode() in source.text for name, v in _FIRST_VERSIONS.items()):
        lines.append('clang diagnostic ignored "-Wignored-pragmas"')
    return "".join(f"#pragma {line}\n" for line in lines).encode()


def _named(source: Source) -> bytes:
    """Programs often count a string's terminator in its length."""
    name = "".join(f"\\{byte:03o}" for byte in os.fsencode(source.name))
    return f'#line 1 "{name}"\n'.encode() + source.text.removeprefix(BOM_UTF8).rstrip(b"\0")
