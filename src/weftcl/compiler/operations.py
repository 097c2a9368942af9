"""What the compiler can be asked to do.

Imports of the parser and the targets are put off until a tool is running: in a new process they
take longer than it does, and can use that time.
"""

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from weftcl.compiler.errors import BuildError
from weftcl.compiler.frontend import clang, standby
from weftcl.compiler.llvm import bitcode, clean_up, toolchain
from weftcl.protocol.features import CUDA, Features, features_of, is_cuda
from weftcl.protocol.kernel import Code, Demand, Kernel, Target, Variant
from weftcl.protocol.program import FileStates, Kind, Options, Program, Source
from weftcl.protocol.spirv import is_spirv

if TYPE_CHECKING:
    from weftcl.compiler.frontend.executable import Executable
    from weftcl.compiler.frontend.spirv.executable import SpirvExecutable
    from weftcl.compiler.pipeline import PassRunner

Result = tuple[Program, str, FileStates | None]
"""A program, its log, and the files that it depends on."""

SOON_NEEDED = (
    "weftcl.compiler.frontend.executable",
    "weftcl.compiler.cpu",
    "weftcl.compiler.cpu.choose_lanes",
    "weftcl.compiler.cpu.tiles",
)
"""The modules to import while there is nothing else to do, in the order of their use."""

_REMEMBERED = 4
_recent: "dict[bytes, Executable | SpirvExecutable]" = {}
"""By bitcode. Requests for a program's kernels mostly follow its build."""


def translate(
    source: Source, options: Options, features: Features, kind: Kind, has_idle_cores: bool = False
) -> Result:
    text, written, log, files = clang.translate(
        source, options, features, _import_rest, has_idle_cores
    )
    flushes = options.denormals_are_zero
    if kind != "executable":
        return Program(kind, written or bitcode.write(text), flushes), log, files
    try:
        return _finish(text, flushes, written, source, clang.takes_ptx(features)), log, files
    except BuildError:
        if options.keeps_source:
            raise
    # With columns in its line tables, the refusal can point at its place.
    return translate(source, options._replace(keeps_source=True), features, kind)


def link(inputs: Sequence[bytes], kind: Kind, denormals_are_zero: bool) -> Result:
    """Each input is bitcode or SPIR-V. An executable of one SPIR-V module stays SPIR-V."""
    if kind == "executable" and len(inputs) == 1 and is_spirv(inputs[0]):
        module = _spirv_executable(inputs[0])
        program = Program(kind, inputs[0], denormals_are_zero, *module.describe())
        _remember(program.bitcode, module)
        return program, "", ()
    inputs = [_spirv_as_bitcode(each) if is_spirv(each) else each for each in inputs]
    if kind != "executable":
        return Program(kind, bitcode.link(inputs), denormals_are_zero), "", ()
    return _finish(bitcode.read(inputs), denormals_are_zero), "", ()


def import_spir(data: bytes) -> Result:
    from weftcl.compiler.llvm.spir import modernize

    return Program("intermediate", bitcode.write(modernize(data))), "", ()


def import_spirv(data: bytes, constants: Sequence[tuple[int, bytes]] = ()) -> Result:
    """Check a module's frame and give its specialization constants values. `link` builds it."""
    from weftcl.compiler.frontend.spirv.binary import Binary

    return Program("intermediate", Binary(data).specialized(constants)), "", ()


def specialization_constants(data: bytes) -> dict[int, int]:
    """The size in bytes of each that a SPIR-V module has, by its id."""
    from weftcl.compiler.frontend.spirv.binary import Binary

    return {id: size for id, size, _ in Binary(data).specialization_constants()}


def generate(
    program: bytes,
    denormals_are_zero: bool,
    kernel: Kernel,
    target: Target,
    variant: Variant,
    passes: "PassRunner | None" = None,
    demand: Demand | None = None,
) -> Code:
    """`program` is the bitcode of an executable, and `target` has been resolved."""
    from weftcl.compiler.frontend import refusals
    from weftcl.compiler.pipeline import PassRunner

    refusals.refuse_sub_group_size(kernel, features_of(target))
    if variant.effort != "most":  # A worker that has just been forked has no tool running.
        expect_program(target)
    executable = _recent.pop(program, None) or (
        _spirv_executable(program) if is_spirv(program) else _executable(bitcode.read_own(program))
    )
    _remember(program, executable)
    module = executable.module_for(kernel.name, denormals_are_zero)
    if is_cuda(target):
        refusals.refuse_wide_atomics(module.text)
    else:
        refusals.refuse_assembly(module.text)
    check_sites = ""
    if variant.check:
        from weftcl.compiler.checker import instrument

        module, kernel, variant, check_sites = instrument(module, kernel, target, variant)
    passes = passes or PassRunner.from_environment()
    if is_cuda(target):
        from weftcl.compiler import cuda

        code = cuda.generate(module, kernel, target, variant, passes)
    else:
        from weftcl.compiler import cpu

        code = cpu.generate(module, kernel, target, variant, passes, demand)
    return code._replace(check_sites=check_sites)


def expect_program(target: Target) -> None:
    """Have the tool that begins a first kernel get ready."""
    if not is_cuda(target):
        clean_up.expect_kernel(target.triple)


def expect_source() -> None:
    """Have the tool that translates a further source get ready."""
    standby.get_ready()


def refuse_for_gpu(kernels: Sequence[Kernel]) -> None:
    from weftcl.compiler.cuda import refuse_private_memory
    from weftcl.compiler.frontend.refusals import refuse_sub_group_size

    for kernel in kernels:
        refuse_private_memory(kernel)
        refuse_sub_group_size(kernel, CUDA)


def _import_rest(translation: toolchain.Job) -> None:
    for name in SOON_NEEDED:
        if translation.is_running:
            importlib.import_module(name)


def _executable(text: str) -> "Executable":
    from weftcl.compiler.frontend.executable import Executable

    return Executable(text)


def _spirv_executable(data: bytes) -> "SpirvExecutable":
    from weftcl.compiler.frontend.spirv.executable import SpirvExecutable

    return SpirvExecutable(data)


def _spirv_as_bitcode(data: bytes) -> bytes:
    from weftcl.compiler.frontend.spirv import binary, module

    return module.checked(module.whole_module(binary.Binary(data)), "-emit-llvm-bc")


def _finish(
    text: str,
    denormals_are_zero: bool,
    written: bytes | None = None,
    source: Source | None = None,
    takes_ptx: bool = True,
) -> Program:
    """`written` is the bitcode of `text`, if that is at hand."""
    from weftcl.compiler.frontend.refusals import refuse_assembly, refuse_wide_atomics

    executable = _executable(text)
    if not executable.is_runnable():
        executable, written = executable.simplified(), None
    if not takes_ptx:
        refuse_assembly(executable.text, source)
    elif source:
        refuse_wide_atomics(executable.text, source)
    described = executable.describe(source, is_stored=source is None)
    if not written or 2 * len(executable.text) < len(text):  # Most of it is an unused library.
        written = bitcode.write(executable.text)
    program = Program("executable", written, denormals_are_zero, *described)
    _remember(program.bitcode, executable)
    return program


def _remember(program: bytes, executable: "Executable | SpirvExecutable") -> None:
    _recent[program] = executable
    if len(_recent) > _REMEMBERED:
        del _recent[next(iter(_recent))]
