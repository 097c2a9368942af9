"""Run a list of LLVM's passes. The toolchain has no `opt`, but its linker takes such a list."""

from weftcl.compiler.llvm import resident, toolchain

# The linker writes only bitcode. But LLVM can print a module at the first pass that it is told to
# skip, and that spares a run of clang.
_LAST_PASS = "no-op-module"
_PRINTING = (f"-opt-disable={_LAST_PASS}", "-opt-bisect-print-ir-path=/proc/self/fd/1")


def run_passes(text: str, triple: str, passes: str, *options: str) -> str:
    """The text of the module afterwards. `passes` and `options` are spelled as for `opt`."""
    assemble = ["-cc1", "-triple", triple, "-w", "-x", "ir", "-disable-llvm-passes"]
    assemble += ["-emit-llvm-bc"]
    optimize = [
        *(*toolchain.LINK, "--disable-verify", "--lto-emit-llvm", "-o", "/dev/null"),
        f"--lto-newpm-passes={passes},{_LAST_PASS}",
        *(f"--mllvm={option}" for option in (*options, *_PRINTING)),
    ]
    return toolchain.feed(optimize, lambda: resident.compile(assemble, text.encode())).decode()
