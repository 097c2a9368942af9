"""Translate OpenCL C to LLVM IR."""

import os
import re
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from weftcl.compiler.builtins import EXTENSIONS_HEADER
from weftcl.compiler.errors import BuildError
from weftcl.compiler.frontend import includes, inline_ptx, standby
from weftcl.compiler.frontend.inline_functions import define_inline_functions
from weftcl.compiler.frontend.invocation import Invocation
from weftcl.compiler.frontend.overloads import restore_hidden_builtins, with_frequent_builtins
from weftcl.compiler.llvm import bitcode, toolchain
from weftcl.protocol.features import Features
from weftcl.protocol.program import FileStates, Options, Source
from weftcl.protocol.tuples import NamedTuple

_ALWAYS = (
    *bitcode.SPIR[1:],
    *("-x", "cl", "-fdeclare-opencl-builtins", "-cl-kernel-arg-info", "-O2"),
    "-debug-info-kind=line-tables-only",
    *("-disable-llvm-verifier", "-disable-free", "-ferror-limit", "20"),
    # Real kernels read floats through int pointers, and other platforms let them.
    "-relaxed-aliasing",
    # No device has wider floats, or the C library's routines for complex numbers.
    *("-mlong-double-64", "-complex-range=improved"),
    # These were warnings in the compilers that most kernels were written for.
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
)
_WITHOUT_PRAGMA = (
    rb"cl_(?:khr|intel|ext)_(?:subgroup|required_subgroup|depth_images|float_atomics"
    rb"|extended_bit_ops|integer_dot_product|kernel_clock)"
)
"""Programs enable these extensions, whose functions are there anyway, and clang would warn."""
DEBUG_MARK = "weftcl-debug"
"""Starts the flags of a compile unit whose code is to have debug information."""
_LARGE_SOURCE_BYTES = 2**16
"""From this size, a twin of clang writes the bitcode, which would take a sixth of the time."""
_LOG_BYTES = 2**20
_LACKS_EXTENSION = (
    rb"undeclared (?:identifier|function) '(?:intel_sub_group_|work_group_(?:reduce|scan)_)"
)
_LACKS_ATOMICS = rb"(?:undeclared (?:identifier|function)|unknown type name) 'atomic_"
"""Programs take up `cl_ext_float_atomics` if a device lists it, and forget that it needs 2.0."""
_MIXES_RANKS = b"scalar operand type has greater rank than the type of the vector element"
"""As in `2.0 * v` for a `float4`, which is right on a device without doubles."""


class Translation(NamedTuple):
    text: str
    bitcode: bytes | None
    """Of the same module, unless that had to be edited."""
    log: str
    files: FileStates | None
    """None if translating again might give something else, whatever the files hold."""


def translate(
    source: Source,
    options: Options,
    features: Features,
    meanwhile: Callable[[toolchain.Job], object],
    has_idle_cores: bool = False,
) -> Translation:
    """`meanwhile` is called while clang runs."""
    started = time.time_ns()
    folders = (*(["."] if source.headers else []), *options.include_folders, ".")
    has_twin = has_idle_cores and len(source.text) >= _LARGE_SOURCE_BYTES
    with ExitStack() as stack:
        ready = None if source.headers else standby.take()
        file = ready.listing if ready else toolchain.open_memory(inheritable=True)
        listing = toolchain.path_of(stack.enter_context(file))
        arguments = (
            *_ALWAYS,
            *([] if has_twin else [bitcode.EMBEDDING]),
            *_debugging(options),
            *_language(options, features),
            *("-header-include-file", listing, "-sys-header-deps"),
            *includes.embed(source.headers, stack),
            *(f"-I{folder}" for folder in folders),
            *options.flags,
        )
        invocation = Invocation(arguments, _pragmas(source, features), _named(source))
        quicker = with_frequent_builtins(invocation)
        job = quicker.start(ready)
        try:
            twin = quicker.start_for_bitcode() if has_twin else None
            meanwhile(job)
        finally:
            done = first = job.wait()
        twins_outcome = twin and twin.wait()
        if quicker is not invocation and done.returncode:  # The declarations may be at fault.
            done = invocation.run()
        invocation, done = _mend_failure(invocation, done, options, features)
        if done.returncode >= 0:
            invocation, done = restore_hidden_builtins(invocation, done)
        included = includes.read_listing(listing)
        text, written = bitcode.take_embedded(done.stdout)
        files = includes.states(source, options, included, started) if not done.returncode else None
        # The twin's module may be another if the time or a header has changed between the two.
        if twins_outcome and not twins_outcome.returncode and done is first and files is not None:
            written = twins_outcome.stdout
        if done.returncode == 0 and (
            complete := define_inline_functions(
                invocation, text, includes.contents(source, included)
            )
        ):
            text, written = complete, None
    log = done.stderr[:_LOG_BYTES].decode(errors="replace")
    if done.returncode < 0:
        log += f"internal compiler error: clang was ended by signal {-done.returncode}\n"
    if done.returncode != 0:
        raise BuildError(log)
    return Translation(text, written, log, files)


def _debugging(options: Options) -> Iterator[str]:
    """The options go into the bitcode, so that a program made from its binary has them too."""
    if "-g" in options.debugging:
        yield "-debug-info-kind=limited"
    if options.keeps_source or "-g" in options.debugging:
        yield from ("-dwarf-version=5", "-gembed-source")
        yield from ("-dwarf-debug-flags", " ".join([DEBUG_MARK, *options.debugging]))
    else:  # Columns would take a quarter of a large program's translation.
        yield from ("-discard-value-names", "-gno-column-info")


def takes_ptx(features: Features) -> bool:
    """Programs that find NVIDIA's name on a device use inline PTX."""
    return "cl_nv_device_attribute_query" in features.extensions


def _mend_failure(
    invocation: Invocation, done: toolchain.Outcome, options: Options, features: Features
) -> tuple[Invocation, toolchain.Outcome]:
    """Run clang again, if it failed for want of something that few programs need."""
    may_need_newer = options.version < (2, 0) and b"cl_ext_float_atomics" in invocation.source
    if done.returncode and may_need_newer and re.search(_LACKS_ATOMICS, done.stderr):
        newer = _language(options._replace(version=(3, 0)), features)
        invocation = invocation.with_arguments(*newer, "-cl-uniform-work-group-size")
        done = invocation.run()
    if done.returncode and re.search(_LACKS_EXTENSION, done.stderr):
        invocation = invocation.with_arguments("-include", EXTENSIONS_HEADER)
        done = invocation.run()
    if done.returncode and _MIXES_RANKS in done.stderr and not _names_double(invocation):
        invocation = invocation.with_arguments("-cl-single-precision-constant")
        done = invocation.run()
    if done.returncode and takes_ptx(features) and inline_ptx.REFUSAL in done.stderr:
        expanded = invocation.preprocess()
        if expanded.returncode == 0:
            invocation = invocation._replace(source=inline_ptx.disguise(expanded.stdout))
            done = invocation.run()
    return invocation, done


def _names_double(invocation: Invocation) -> bool:
    """Then its literals may be meant as doubles."""
    return bool(re.search(rb"\bdouble\d*\b", invocation.preprocess().stdout))


def _language(options: Options, features: Features) -> Iterator[str]:
    """Clang defines the macros of only those extensions and features that it knows."""
    version = options.version
    if options.is_cplusplus:
        yield "-cl-std=CLC++2021" if version >= (3, 0) else "-cl-std=CLC++1.0"
        # As in C, an endless loop and a missing `return` are not taken to be unreachable.
        yield from ("-fno-finite-loops", "-fno-strict-return", "-fno-threadsafe-statics")
    else:
        yield "-cl-std=CL{}.{}".format(*min(version, (3, 0)))
    if version == (3, 1):  # To clang this is 3.0, with the extensions that 3.1 took in.
        yield from ("-U__OPENCL_C_VERSION__", "-D__OPENCL_C_VERSION__=310")
    names = [*features.extensions, *features.c_features_in(version)]
    yield "-cl-ext=-all," + ",".join(f"+{name}" for name in names)
    yield from (f"-D{name}=1" for name in names)
    if "__opencl_c_images" in features.c_features:
        yield "-D__IMAGE_SUPPORT__=1"
    if takes_ptx(features):
        yield "-Dasm=__asm__"


def _pragmas(source: Source, features: Features) -> bytes:
    """Introduce the device's extensions, so that clang warns only of enabling others."""
    lines = [f"OPENCL EXTENSION {name} : begin" for name in features.extensions]
    if b"cl_" in source.text and re.search(_WITHOUT_PRAGMA, source.text):
        lines.append('clang diagnostic ignored "-Wignored-pragmas"')
    return "".join(f"#pragma {line}\n" for line in lines).encode()


def _named(source: Source) -> bytes:
    """Programs often count a string's terminator in its length."""
    name = "".join(f"\\{byte:03o}" for byte in os.fsencode(source.name))
    return f'#line 1 "{name}"\n'.encode() + source.text.removeprefix(BOM_UTF8).rstrip(b"\0")
