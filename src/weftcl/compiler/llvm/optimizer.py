"""Run LLVM's passes on a module's text. The toolchain has no `opt`, so this goes by other tools.

The linker takes any list of passes, but needs 12 ms to start. Clang can be kept running, but has
only its own order of passes, from which some can be left out.
"""

from collections.abc import Iterable

from weftcl.compiler.llvm import resident, toolchain

# The linker writes only bitcode. But LLVM can print a module at the first pass that it is told to
# skip, and that spares a run of clang.
_LAST_PASS = "no-op-module"
_PRINTING = (f"-opt-disable={_LAST_PASS}", "-opt-bisect-print-ir-path=/proc/self/fd/1")


def run_passes(text: str, triple: str, passes: str, *options: str) -> str:
    """The text of the module afterwards. `passes` and `options` are spelled as for `opt`."""
    assemble = [*_reading_ir(triple), "-disable-llvm-passes", "-emit-llvm-bc"]
    optimize = [
        *(*toolchain.LINK, "--disable-verify", "--lto-emit-llvm", "-o", "/dev/null"),
        f"--lto-newpm-passes={passes},{_LAST_PASS}",
        *(f"--mllvm={option}" for option in (*options, *_PRINTING)),
    ]
    return toolchain.feed(optimize, lambda: resident.compile(assemble, text.encode())).decode()


def usual_passes(triple: str, skipped: Iterable[str], *options: str) -> list[str]:
    """Clang's arguments for the simplifying half of `-O2`, which it runs ahead of a linker's."""
    arguments = [*_reading_ir(triple), "-O2", "-funroll-loops", "-flto=thin", "-emit-llvm"]
    return [*arguments, "-disable-llvm-verifier", *toolchain.for_llvm(skipping(skipped), *options)]


def skipping(passes: Iterable[str]) -> str:
    """The option that leaves passes out."""
    return f"-opt-disable={','.join(passes)}"


def _reading_ir(triple: str) -> list[str]:
    return ["-cc1", "-triple", triple, "-w", "-x", "ir"]
