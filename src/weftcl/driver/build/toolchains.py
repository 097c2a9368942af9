"""The compilers that can build the driver."""

import os
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

_OLDEST_GLIBC = "2.28"
_RUNTIME = {
    "runtime_abi.cpp": """libcxxabi: abort_message cxa_aux_runtime cxa_default_handlers
        cxa_exception cxa_exception_storage cxa_guard cxa_handlers cxa_personality
        cxa_thread_atexit cxa_virtual fallback_malloc private_typeinfo stdlib_exception
        stdlib_new_delete stdlib_stdexcept stdlib_typeinfo""",
    "runtime_library.cpp": """libcxx: exception functional hash memory new_helpers optional
        stdexcept string variant vector verbose_abort""",
    "runtime_sorting.cpp": "libcxx: algorithm",
}
"""What the driver uses of the C++ runtime. Left to itself, zig compiles all of it for minutes."""


class Toolchain(NamedTuple):
    compile: tuple[str, ...]
    link: tuple[str, ...]
    runtime_sources: Path | None = None
    """zig's `lib` folder. The system's compiler has a runtime of its own."""

    def runtime(self) -> Iterator[tuple[str, list[str]]]:
        """The name and the lines of each file that the runtime is compiled from."""
        for file, text in _RUNTIME.items() if self.runtime_sources else ():
            library, names = text.split(":")
            folder = f"{self.runtime_sources}/{library}/src"
            yield file, [f'#include "{folder}/{name}.cpp"' for name in names.split()]

    def runtime_options(self) -> list[str]:
        macros: tuple[str, ...] = ("_LIBCPP_BUILDING_LIBRARY", "_LIBCXXABI_BUILDING_LIBRARY")
        macros += ("LIBCXX_BUILDING_LIBCXXABI", "LIBCXXABI_NON_DEMANGLING_TERMINATE")
        folders = ("libcxx/src", "libcxx/libc")
        return [
            *("-std=c++23", "-w", "-fvisibility-global-new-delete=force-hidden"),
            *(f"-D{macro}" for macro in macros),
            *(f"-I{self.runtime_sources}/{folder}" for folder in folders),
        ]


def zig(machine: str = os.uname().machine, symbols: bool = False) -> Toolchain:
    """The pinned compiler. The C++ runtime is linked in, so the library needs libc alone."""
    package = find_spec("ziglang")
    assert package and package.origin
    folder = Path(package.origin).parent
    options = ("-target", f"{machine}-linux-gnu.{_OLDEST_GLIBC}", "-O2")
    compile = (str(folder / "zig"), "c++", *options, "-gline-tables-only" if symbols else "-g0")
    link = (str(folder / "zig"), "cc", *options, "-lunwind", *(() if symbols else ("-s",)))
    return Toolchain(compile, (*link, "-Wl,-z,defs"), folder / "lib")


def sanitizing(sanitizers: str) -> Toolchain:
    """The system's compiler, because zig has no AddressSanitizer."""
    command = ("g++", "-O1", "-g1", f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all")
    return Toolchain(command, command)
