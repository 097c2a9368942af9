"""What the compiler can be asked to do.

Imports of the parser and the targets are put off until clang is running: in a new process they
take about as long as it does, and can use that time.
"""

import importlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from weftcl.compiler.frontend import bitcode, clang
from weftcl.protocol.features import Features, is_cuda
from weftcl.protocol.kernel import Code, Kernel, Target, Variant
from weftcl.protocol.program import FileStates, Kind, Options, Program, Source

if TYPE_CHECKING:
    from weftcl.compiler.frontend.executable import Executable

Result = tuple[Program, str, FileStates | None]
"""A program, its log, and the files that it depends on."""

_REMEMBERED = 4
_recent: "dict[bytes, Executable]" = {}
"""By bitcode. Requests for a program's kernels mostly follow its build."""


def translate(source: Source, options: Options, features: Features, kind: Kind) -> Result:
    text, log, files = clang.translate(source, options, features, meanwhile=_import_the_rest)
    return _program(text, kind, options.denormals_are_zero, source), log, files


def link(inputs: Sequence[bytes], kind: Kind, denormals_are_zero: bool) -> Result:
    return _program(bitcode.read(inputs), kind, denormals_are_zero), "", ()


def import_spir(data: bytes) -> Result:
    from weftcl.compiler.frontend.spir import modernize

    return _program(modernize(data), "intermediate", False), "", ()


def generate(
    program: bytes,
    denormals_are_zero: bool,
    kernel: Kernel,
    target: Target,
    variant: Variant,
    observe: Callable[[str, str], None] | None = None,
) -> Code:
    """`program` is the bitcode of an executable, and `target` has been resolved."""
    executable = _recent.pop(program, None) or _executable(bitcode.read([program]))
    _remember(program, executable)
    module = executable.module_for(kernel.name, denormals_are_zero)
    backend = importlib.import_module(
        f"weftcl.compiler.targets.{'cuda' if is_cuda(target) else 'cpu'}"
    )
    code: Code = backend.generate(module, kernel, target, variant, observe)
    return code


def _import_the_rest() -> None:
    importlib.import_module("weftcl.compiler.frontend.executable")
    importlib.import_module("weftcl.compiler.targets.cpu")


def _executable(text: str) -> "Executable":
    from weftcl.compiler.frontend.executable import Executable

    return Executable(text)


def _program(
    text: str, kind: Kind, denormals_are_zero: bool, source: Source | None = None
) -> Program:
    writing = bitcode.start_writing(text)
    if kind != "executable":
        return Program(kind, writing.output(), denormals_are_zero)
    try:
        executable = _executable(text)
        kernels, variables = executable.describe(source)
    except Exception:
        writing.wait()
        raise
    program = Program(kind, writing.output(), denormals_are_zero, kernels, variables)
    _remember(program.bitcode, executable)
    return program


def _remember(program: bytes, executable: "Executable") -> None:
    _recent[program] = executable
    if len(_recent) > _REMEMBERED:
        del _recent[next(iter(_recent))]
