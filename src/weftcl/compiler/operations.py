"""What the compiler can be asked to do.

Imports of the parser and the targets are put off until a tool is running: in a new process they
take longer than it does, and can use that time.
"""

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from weftcl.compiler.frontend import clang
from weftcl.compiler.llvm import bitcode
from weftcl.protocol.features import Features, features_of, is_cuda
from weftcl.protocol.kernel import Code, Kernel, Target, Variant
from weftcl.protocol.program import FileStates, Kind, Options, Program, Source

if TYPE_CHECKING:
    from weftcl.compiler.frontend.executable import Executable
    from weftcl.compiler.pipeline import PassRunner

Result = tuple[Program, str, FileStates | None]
"""A program, its log, and the files that it depends on."""

_REMEMBERED = 4
_recent: "dict[bytes, Executable]" = {}
"""By bitcode. Requests for a program's kernels mostly follow its build."""


def translate(source: Source, options: Options, features: Features, kind: Kind) -> Result:
    given, flushing = (source, options, features), options.denormals_are_zero
    if kind != "executable":
        output, log, files = clang.translate(*given, "-emit-llvm-bc", meanwhile=_import_parser)
        return Program(kind, output, flushing), log, files
    output, log, files = clang.translate(*given, "-emit-llvm", meanwhile=_import_parser)
    return _finish(output.decode(), flushing, source), log, files


def link(inputs: Sequence[bytes], kind: Kind, denormals_are_zero: bool) -> Result:
    if kind != "executable":
        return Program(kind, bitcode.link(inputs), denormals_are_zero), "", ()
    return _finish(bitcode.read(inputs), denormals_are_zero), "", ()


def import_spir(data: bytes) -> Result:
    from weftcl.compiler.frontend.spir import modernize

    return Program("intermediate", bitcode.start_writing(modernize(data)).output()), "", ()


def generate(
    program: bytes,
    denormals_are_zero: bool,
    kernel: Kernel,
    target: Target,
    variant: Variant,
    passes: "PassRunner | None" = None,
) -> Code:
    """`program` is the bitcode of an executable, and `target` has been resolved."""
    from weftcl.compiler.frontend.refusals import refuse_sub_group_size
    from weftcl.compiler.pipeline import PassRunner

    refuse_sub_group_size(kernel, features_of(target))
    executable = _recent.pop(program, None) or _executable(bitcode.read([program]))
    _remember(program, executable)
    module = executable.module_for(kernel.name, denormals_are_zero)
    backend = importlib.import_module(f"weftcl.compiler.{'cuda' if is_cuda(target) else 'cpu'}")
    check_sites = ""
    if variant.check:
        from weftcl.compiler.checker import instrument

        module, kernel, variant, check_sites = instrument(module, kernel, target, variant)
    code: Code = backend.generate(
        module, kernel, target, variant, passes or PassRunner.from_environment()
    )
    return code._replace(check_sites=check_sites)


def _import_parser() -> None:
    importlib.import_module("weftcl.compiler.frontend.executable")


def _executable(text: str) -> "Executable":
    from weftcl.compiler.frontend.executable import Executable

    return Executable(text)


def _finish(text: str, denormals_are_zero: bool, source: Source | None = None) -> Program:
    executable = _executable(text)
    writing = bitcode.start_writing(executable.text)
    try:
        described = executable.describe(source)
        importlib.import_module("weftcl.compiler.cpu")
    except Exception:
        writing.wait()
        raise
    program = Program("executable", writing.output(), denormals_are_zero, *described)
    _remember(program.bitcode, executable)
    return program


def _remember(program: bytes, executable: "Executable") -> None:
    _recent[program] = executable
    if len(_recent) > _REMEMBERED:
        del _recent[next(iter(_recent))]
