"""Ask clang for the name and the features of a processor."""

import re

from weftcl.compiler.errors import BuildError
from weftcl.compiler.llvm import toolchain
from weftcl.protocol.features import is_cuda
from weftcl.protocol.kernel import Target


def resolve(target: Target) -> Target:
    """Replace "native" by a name, and list every feature as "+name" or "-name"."""
    return target if is_cuda(target) else read_answer(target, ask(target).wait())


def ask(target: Target) -> toolchain.Job:
    option = "-march" if target.triple.startswith("x86_64") else "-mcpu"
    arguments = ["clang", f"--target={target.triple}", f"{option}={target.cpu}"]
    return toolchain.Job([*arguments, "-S", "-emit-llvm", "-xc", "-o-", "-"], b"void f(void) {}")


def read_answer(target: Target, done: toolchain.Outcome) -> Target:
    attributes = dict(re.findall(r'"target-(cpu|features)"="([^"]*)"', done.stdout.decode()))
    if done.returncode != 0 or not attributes:
        reason = done.stderr.decode(errors="replace").strip()
        raise BuildError(f"error: cannot compile for the processor {target.cpu!r}:\n{reason}")
    return Target(target.triple, attributes["cpu"], tuple(attributes["features"].split(",")))
