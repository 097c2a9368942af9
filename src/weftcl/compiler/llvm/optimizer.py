"""Run a list of LLVM's passes. The toolchain has no `opt`, but its linker takes such a list."""

import re

from weftcl.compiler import builtins
from weftcl.compiler.llvm import toolchain

TEXT, _BITCODE = "-emit-llvm", "-emit-llvm-bc"

_DECLARED = re.compile(r"\ndeclare [^@\n]*@(\w+)\(")
# The linker writes only bitcode. But LLVM can print a module at the first pass that it is told to
# skip, and that spares a run of clang.
_LAST_PASS = "no-op-module"
_PRINTING = (f"-opt-disable={_LAST_PASS}", "-opt-bisect-print-ir-path=/proc/self/fd/1")


def link_builtins(text: str, triple: str, *options: str, form: str = _BITCODE) -> bytes:
    """A module with the library's definitions of the functions that it declares."""
    parts = builtins.libraries_for(_DECLARED.findall(text))
    library = [word for part in parts for word in ("-mlink-builtin-bitcode", part)]
    return assemble(text, triple, *options, *library, form=form)


def assemble(text: str, triple: str, *options: str, form: str = _BITCODE) -> bytes:
    read = ["-cc1", "-triple", triple, "-w", "-x", "ir", "-disable-llvm-passes"]
    return toolchain.pipe([*read, *options, form, "-", "-o", "-"], text.encode())


def run_passes(bitcode: bytes, passes: str, *options: str) -> str:
    """The text of the module afterwards. `passes` and `options` are spelled as for `opt`."""
    with toolchain.memory_file(bitcode) as path:
        arguments = [
            *("ld.lld", "-shared", "-Bsymbolic", "--threads=1", "--disable-verify", path),
            *("--lto-emit-llvm", "-o", "/dev/null", f"--lto-newpm-passes={passes},{_LAST_PASS}"),
            *(f"--mllvm={option}" for option in (*options, *_PRINTING)),
        ]
        return toolchain.pipe(arguments).decode()
