"""Convert between LLVM's text, which the passes read, and its bitcode, which later LLVMs read."""

from collections.abc import Sequence
from contextlib import ExitStack

from weftcl.compiler.errors import BuildError
from weftcl.compiler.llvm import toolchain

SPIR = ("-cc1", "-triple", "spir64-unknown-unknown", "-disable-llvm-passes")
_CONVERT = (*SPIR, "-x", "ir", "-w", "-o", "-", "-")


def start_writing(text: str) -> toolchain.Job:
    """The job's output is the bitcode."""
    return toolchain.Job([*_CONVERT, "-emit-llvm-bc"], text.encode())


def read(inputs: Sequence[bytes]) -> str:
    """The text of the modules, linked into one."""
    return _link(inputs, "-emit-llvm").decode()


def link(inputs: Sequence[bytes]) -> bytes:
    return _link(inputs, "-emit-llvm-bc")


def _link(inputs: Sequence[bytes], form: str) -> bytes:
    first, *others = inputs
    with ExitStack() as stack:
        paths = [stack.enter_context(toolchain.memory_file(other)) for other in others]
        links = [word for path in paths for word in ("-mlink-bitcode-file", path)]
        done = toolchain.run([*_CONVERT, form, *links], first)
    if done.returncode != 0:
        raise BuildError(done.stderr.decode(errors="replace") or "error: the bitcode is malformed")
    return done.stdout
