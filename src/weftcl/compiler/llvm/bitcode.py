"""Convert between LLVM's text, which the passes read, and its bitcode, which later LLVMs read."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack

from weftcl.compiler.errors import BuildError
from weftcl.compiler.llvm import resident, toolchain

SPIR = ("-cc1", "-triple", "spir64-unknown-unknown", "-disable-llvm-passes")
_READ_IR = (*SPIR, "-x", "ir", "-w")
_WRITE = (*_READ_IR, "-emit-llvm-bc")


def expect_writing() -> None:
    resident.start(_WRITE)


def write(text: str, meanwhile: Callable[[], object] = lambda: None) -> bytes:
    return resident.compile(_WRITE, text.encode(), meanwhile)


def read(inputs: Sequence[bytes]) -> str:
    """The text of the modules, linked into one."""
    return _link(inputs, "-emit-llvm").decode()


def read_own(module: bytes) -> str:
    """The text of what `write` has given, on which a failure is our fault."""
    return resident.compile((*_READ_IR, "-emit-llvm"), module).decode()


def link(inputs: Sequence[bytes]) -> bytes:
    return _link(inputs, "-emit-llvm-bc")


def _link(inputs: Sequence[bytes], form: str) -> bytes:
    first, *others = inputs
    with ExitStack() as stack:
        paths = [stack.enter_context(toolchain.memory_file(other)) for other in others]
        links = [word for path in paths for word in ("-mlink-bitcode-file", path)]
        done = toolchain.run([*_READ_IR, form, *links, "-o", "-", "-"], first)
    if done.returncode != 0:
        raise BuildError(done.stderr.decode(errors="replace") or "error: the bitcode is malformed")
    return done.stdout
