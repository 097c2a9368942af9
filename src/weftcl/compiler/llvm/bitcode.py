"""Convert between LLVM's text, which the passes read, and its bitcode, which later LLVMs read."""

from collections.abc import Sequence
from contextlib import ExitStack

from weftcl.compiler.errors import BuildError
from weftcl.compiler.llvm import resident, toolchain
from weftcl.compiler.llvm.strings import unescape_bytes

SPIR = ("-cc1", "-triple", "spir64-unknown-unknown", "-disable-llvm-passes")
EMBEDDING = "-fembed-bitcode=bitcode"
"""Has clang print the bitcode too, as a variable. That takes a third as long as `write`."""
_READ_IR = (*SPIR, "-x", "ir", "-w")


def take_embedded(output: bytes) -> tuple[str, bytes | None]:
    """Part what clang has printed with `EMBEDDING` into the module's text and its bitcode."""
    before, found, rest = output.partition(b"\n@llvm.embedded.module = ")
    if not found:
        return output.decode(), None
    definition, _, after = rest.partition(b"\n")
    if after.startswith(b"@llvm.compiler.used = "):  # This keeps the bitcode from being dropped.
        after = after.partition(b"\n")[2]
    return b"\n".join([before, after]).decode(), unescape_bytes(definition.split(b'"')[1].decode())


def write(text: str) -> bytes:
    return resident.compile((*_READ_IR, "-emit-llvm-bc"), text.encode())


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
