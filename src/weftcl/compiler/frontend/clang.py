"""Translate OpenCL C to LLVM IR."""

import os
import re
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Literal, NamedTuple

from weftcl.compiler.builtins import EXTENSIONS_HEADER, HEADER
from weftcl.compiler.errors import BuildError
from weftcl.compiler.frontend import includes, inline_ptx
from weftcl.compiler.llvm import toolchain
from weftcl.compiler.llvm.bitcode import SPIR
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
_WITHOUT_PRAGMA = re.compile(
    rb"cl_(?:khr|intel|ext)_(?:subgroup|required_subgroup|depth_images|float_atomics"
    rb"|extended_bit_ops|integer_dot_product|kernel_clock)"
)
"""Programs enable these extensions, whose functions are there anyway, and clang would warn."""
DEBUG_MARK = "weftcl-debug"
"""Starts the flags of a compile unit whose code is to have debug information."""
_LOG_BYTES = 2**20
_NVIDIA = "cl_nv_device_attribute_query"
"""Programs that find NVIDIA's name on a device use inline PTX."""
_LACKS_EXTENSION = re.compile(
    rb"undeclared (?:identifier|function) '(?:intel_sub_group_|work_group_(?:reduce|scan)_)"
)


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
    text = _pragmas(source, features) + _named(source)
    with ExitStack() as stack:
        listing = stack.enter_context(toolchain.memory_file())
        arguments = [
            *_ALWAYS,
            *_debugging(options),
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
        if done.returncode and _LACKS_EXTENSION.search(done.stderr):
            compile += ["-include", EXTENSIONS_HEADER]
            done = toolchain.run(compile, text)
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


def _debugging(options: Options) -> Iterator[str]:
    """The options go into the bitcode, so that a program made from its binary has them too."""
    if "-g" in options.debugging:
        yield "-debug-info-kind=limited"
    if options.keeps_source or "-g" in options.debugging:
        yield from ("-dwarf-version=5", "-gembed-source")
        yield from ("-dwarf-debug-flags", " ".join([DEBUG_MARK, *options.debugging]))
    else:
        yield "-discard-value-names"


def _language(version: tuple[int, int], features: Features) -> Iterator[str]:
    """Clang defines the macros of only those extensions and features that it knows."""
    yield "-cl-std=CL{}.{}".format(*min(version, (3, 0)))
    if version == (3, 1):  # To clang this is 3.0, with the extensions that 3.1 took in.
        yield from ("-U__OPENCL_C_VERSION__", "-D__OPENCL_C_VERSION__=310")
    names = [*features.extensions, *features.c_features_in(version)]
    yield "-cl-ext=-all," + ",".join(f"+{name}" for name in names)
    yield from (f"-D{name}=1" for name in names)
    if "__opencl_c_images" in features.c_features:
        yield "-D__IMAGE_SUPPORT__=1"
    if _NVIDIA in features.extensions:
        yield "-Dasm=__asm__"


def _pragmas(source: Source, features: Features) -> bytes:
    """Introduce the device's extensions, so that clang warns only of enabling others."""
    lines = [f"OPENCL EXTENSION {name} : begin" for name in features.extensions]
    if _WITHOUT_PRAGMA.search(source.text):
        lines.append('clang diagnostic ignored "-Wignored-pragmas"')
    return "".join(f"#pragma {line}\n" for line in lines).encode()


def _named(source: Source) -> bytes:
    """Programs often count a string's terminator in its length."""
    name = "".join(f"\\{byte:03o}" for byte in os.fsencode(source.name))
    return f'#line 1 "{name}"\n'.encode() + source.text.removeprefix(BOM_UTF8).rstrip(b"\0")
