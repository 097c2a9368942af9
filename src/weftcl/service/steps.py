"""What a worker does for a build, and for a kernel that needs code."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from weftcl.compiler import operations
from weftcl.compiler.errors import BuildError
from weftcl.compiler.llvm import processor, toolchain
from weftcl.protocol.encoding import DIGEST_BYTES, file_state, rebuild
from weftcl.protocol.features import features_of, is_cuda
from weftcl.protocol.kernel import Code, Demand, Kernel, Target, Variant
from weftcl.protocol.messages import Build, Built, Dependency, Mode, Step, Subject
from weftcl.protocol.processor import as_seen_by_program
from weftcl.protocol.program import Kind, Program, Source, general_variant
from weftcl.protocol.spirv import is_spirv
from weftcl.service import options, policy, stored
from weftcl.service.cache import Cache
from weftcl.service.errors import InvalidBinary, InvalidOptions

_BITCODE_MAGICS = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")

_resolved: dict[Target, Target] = {}


def build(
    cache: Cache, request: Build, expects_more: bool, has_idle_cores: bool
) -> tuple[Built, bool]:
    """The result, and whether it was made here, as opposed to found."""
    try:
        with (
            _ready_tools(cache, request.step, expects_more),
            _in_folder(request.working_folder),
            cache.claim(request.key),
        ):
            found = _find(cache, request.key)
            return found or _make(cache, request, has_idle_cores), not found
    except InvalidOptions as error:
        return Built("options", str(error)), False
    except InvalidBinary as error:
        return Built("binary", str(error)), False


def generate(
    cache: Cache,
    key: bytes,
    program: Program,
    kernel: Kernel,
    target: Target,
    variant: Variant,
    demand: Demand | None = None,
) -> tuple[Code, bool]:
    resolved = _resolve(cache, target)
    with cache.claim(key):
        if fields := cache.read(key):
            return rebuild(Code, fields), False
        module = program.bitcode, program.denormals_are_zero
        code = operations.generate(*module, kernel, resolved, variant, demand=demand)
        if not code.fallback:
            cache.write(key, code)
        return code, True


def _resolve(cache: Cache, target: Target) -> Target:
    """The processor as LLVM names it. Asking takes a run of clang, so the answer is kept."""
    return _known(cache, target) or _learn(cache, target, processor.ask(as_seen_by_program(target)))


@contextmanager
def _in_folder(folder: bytes) -> Iterator[None]:
    with suppress(OSError):  # Relative includes are then not found, and clang says so.
        os.chdir(folder)
    try:
        yield
    finally:
        os.chdir("/")


@contextmanager
def _ready_tools(cache: Cache, step: Step, expects_more: bool) -> Iterator[None]:
    """Start, on another core, what the build, its first kernel and the next build will need.

    Some tools stay, so they must not be started in the program's folder.
    """
    target = step.target
    question = None if _known(cache, target) else processor.ask(as_seen_by_program(target))
    try:
        operations.expect_program(target)
        yield
        if expects_more:
            operations.expect_source()
    finally:
        if question:
            with suppress(BuildError):  # A launch will ask again, and report it.
                _learn(cache, target, question)


def _known(cache: Cache, target: Target) -> Target | None:
    if target not in _resolved and (fields := cache.read(cache.key("target", target))):
        _resolved[target] = Target(*fields)
    return target if is_cuda(target) else _resolved.get(target)


def _learn(cache: Cache, target: Target, question: toolchain.Job) -> Target:
    _resolved[target] = processor.read_answer(as_seen_by_program(target), question.wait())
    cache.write(cache.key("target", target), _resolved[target])
    return _resolved[target]


def _find(cache: Cache, key: bytes) -> Built | None:
    if fields := cache.read(key):
        built = rebuild(Built, fields)
        if all(file_state(os.fsdecode(path)) == state for path, state in built.dependencies):
            return built
    return None


def _make(cache: Cache, request: Build, has_idle_cores: bool) -> Built:
    step = request.step
    if step.operation == "check_options":
        options.for_compiler(options.split(os.fsdecode(step.options)))
        cache.write(cache.key("options", step.options), True)
        return Built("none", "")
    program, log, files = _perform(step, cache.version, has_idle_cores)
    if is_cuda(step.target):
        operations.refuse_for_gpu(program.kernels)
    data = stored.pack(program, cache.version)
    if step.remarks:
        log += _remarks(cache, program, data[-DIGEST_BYTES:], step.target, step.remarks)
    dependencies = tuple(Dependency(os.fsencode(path), state) for path, state in files or ())
    built = Built("none", log, data, dependencies)
    if step.operation == "read_il":
        sizes = operations.specialization_constants(step.inputs[0])
        built = built._replace(constants=tuple(sizes.items()))
    if files is not None:
        cache.write(request.key, built)
    if step.operation == "build" and step.options:
        # A client that stores the binary will build it with the same options.
        cache.write(cache.key("options", step.options), True)
    return built


def _perform(step: Step, version: str, has_idle_cores: bool) -> operations.Result:
    if step.operation == "read_binary":
        return _read_binary(step.inputs[0], version)
    if step.operation == "read_il":
        return _read_il(step)
    words = options.split(os.fsdecode(step.options))
    inputs = [stored.unpack(data, version)[0] for data in step.inputs]
    kind: Kind
    if step.operation == "link":
        parsed = options.for_linker(words)
        kind = "library" if parsed.create_library else "executable"
        return _link(inputs, kind, parsed.denormals_are_zero)
    parsed = options.for_compiler(words)._replace(keeps_source=step.keeps_source)
    kind = "executable" if step.operation == "build" else "object"
    if not inputs:
        headers = tuple((os.fsdecode(name), text) for name, text in step.headers)
        source = Source(step.text, headers)
        return operations.translate(source, parsed, features_of(step.target), kind, has_idle_cores)
    if kind == "object":
        return Program(kind, *inputs[0][1:3]), "", ()
    if inputs[0].kind == "executable":
        return inputs[0], "", ()
    return _link(inputs, kind, parsed.denormals_are_zero)


def _link(programs: list[Program], kind: Kind, denormals_are_zero: bool) -> operations.Result:
    flushing = denormals_are_zero or all(program.denormals_are_zero for program in programs)
    return operations.link([program.bitcode for program in programs], kind, flushing)


def _read_binary(data: bytes, version: str) -> operations.Result:
    try:
        if data.startswith(_BITCODE_MAGICS):
            return operations.import_spir(data)
        if is_spirv(data):
            return operations.import_spirv(data)
        program, is_described = stored.unpack(data, version)
        if is_described or program.kind != "executable":
            return program, "", ()
        return _link([program], "executable", False)
    except BuildError as error:
        raise InvalidBinary(f"the binary cannot be used: {error}") from None


def _read_il(step: Step) -> operations.Result:
    try:
        return operations.import_spirv(step.inputs[0], step.constants)
    except BuildError as error:
        raise InvalidBinary(f"the IL cannot be used: {error}") from None


def _remarks(cache: Cache, program: Program, checksum: bytes, target: Target, mode: Mode) -> str:
    log = ""
    for kernel in program.kernels:
        variant = policy.in_mode(general_variant(kernel), mode, target)
        key = cache.key("code", Subject(checksum, kernel.name, target), variant)
        code, _ = generate(cache, key, program, kernel, target, variant)
        log += code.remarks.rstrip("\n") + "\n"
    return log
