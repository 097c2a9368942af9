"""The compilers that can build the driver."""

import os
import subprocess
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

LANGUAGE = ("-std=c++20", "-D_GNU_SOURCE")
_OLDEST_GLIBC = "2.28"
_CODE = ("-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections")
_WARNINGS = ("-Wall", "-Wextra", "-Wexit-time-destructors", "-Wno-missing-field-initializers")
_RUNTIME = {
    "abi.cpp": """libcxxabi: abort_message cxa_aux_runtime cxa_default_handlers
        cxa_exception cxa_exception_storage cxa_guard cxa_handlers cxa_personality
        cxa_thread_atexit cxa_virtual fallback_malloc private_typeinfo stdlib_exception
        stdlib_new_delete stdlib_stdexcept stdlib_typeinfo""",
    "library.cpp": """libcxx: memory exception functional hash new_helpers optional
        stdexcept string variant vector verbose_abort""",
    "sorting.cpp": "libcxx: algorithm",
}
"""What the driver uses of the C++ runtime. Left to itself, zig compiles all of it for minutes."""
_RUNTIME_OPTIONS = (
    *("-std=c++23", "-w", "-fvisibility-global-new-delete=force-hidden"),
    *("-D_LIBCPP_BUILDING_LIBRARY", "-D_LIBCXXABI_BUILDING_LIBRARY"),
    *("-DLIBCXX_BUILDING_LIBCXXABI", "-DLIBCXXABI_NON_DEMANGLING_TERMINATE"),
)


class Toolchain(NamedTuple):
    program: str
    version: str
    options: tuple[str, ...]
    link: tuple[str, ...]
    runtime_options: tuple[str, ...] = ()
    """Empty for the system's compiler, which links a runtime of its own."""
    search_path: tuple[Path, ...] = ()

    def runtime(self) -> Iterator[tuple[str, list[str]]]:
        """The name and the lines of each file that the runtime is compiled from."""
        for file, text in _RUNTIME.items() if self.runtime_options else ():
            library, names = text.split(":")
            yield file, [f"#include <{library}/src/{name}.cpp>" for name in names.split()]


def zig(machine: str = os.uname().machine, strips: bool = False) -> Toolchain:
    """The pinned compiler. The C++ runtime is linked in, so the library needs libc alone."""
    package = metadata.distribution("ziglang")
    folder = Path(str(package.locate_file("ziglang")))
    program, target = str(folder / "zig"), ("-target", f"{machine}-linux-gnu.{_OLDEST_GLIBC}")
    common = ("c++", *target, "-O2", "-g0", *_CODE)
    # zig's own runtime library would replace the C library's memcpy with a slower one.
    libraries = ("-lunwind", "-rtlib=none", "-Wl,-z,defs")
    return Toolchain(
        program,
        package.version,
        options=(*common, *LANGUAGE, *_WARNINGS, "-Werror"),
        link=(program, "cc", *target, "-O2", *libraries, *["-s"] * strips),
        runtime_options=(*common, *_RUNTIME_OPTIONS),
        search_path=(folder / "lib", folder / "lib" / "libcxx" / "src"),
    )


def sanitizing(sanitizers: str) -> Toolchain:
    """The system's compiler, because zig has no AddressSanitizer."""
    common = ("-g1", f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all")
    version = subprocess.check_output(["g++", "--version"], text=True)
    return Toolchain("g++", version, (*common, *_CODE, *LANGUAGE, "-w"), ("g++", *common))
