"""Build, compile, link, and read a stored binary."""

from collections.abc import Sequence
from time import monotonic_ns

from weftcl.driver.building import cache, options, settings, stored
from weftcl.driver.building.binary import Binary
from weftcl.driver.building.errors import BuildFailure, InvalidBinary
from weftcl.driver.building.process import FOREGROUND
from weftcl.driver.profiling import note_build
from weftcl.driver.settings import CHECK, WIDTH
from weftcl.protocol.encoding import file_state
from weftcl.protocol.features import MAX_SOURCE_BYTES, features_of
from weftcl.protocol.kernel import Target
from weftcl.protocol.program import Kind, Program, Source, general_variant, program_from

_BITCODE_MAGICS = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
# Larger programs are mostly libraries, of which a run uses a few kernels.
_FEW_KERNELS = 3
_SMALL_BITCODE_BYTES = 2**19


def expect_builds(target: Target) -> None:
    """Start a compiler now if this version has cached nothing yet, so that a miss is certain."""
    try:
        if cache.read(_used_key()) is None:
            FOREGROUND.warm_up()
    except BuildFailure:  # The first build will say why.
        return


def build(source: bytes | Binary, option_text: str, target: Target) -> Binary:
    if not isinstance(source, Binary):
        return _ready(_translate(source, (), option_text, target, "executable"))
    parsed = options.for_compiler(options.split(option_text))
    if source.kind == "executable":
        return _ready(Binary(source.program, target))
    return _ready(_link([source.program], "executable", parsed.denormals_are_zero, target))


def compile(
    source: bytes | Binary,
    option_text: str,
    target: Target,
    headers: Sequence[tuple[str, bytes]] = (),
) -> Binary:
    if not isinstance(source, Binary):
        return _translate(source, headers, option_text, target, "object")
    options.for_compiler(options.split(option_text))
    return Binary(Program("object", *source.program[1:3]), target)


def link(inputs: Sequence[Binary], option_text: str, target: Target) -> Binary:
    parsed = options.for_linker(options.split(option_text))
    kind: Kind = "library" if parsed.create_library else "executable"
    programs = [binary.program for binary in inputs]
    return _ready(_link(programs, kind, parsed.denormals_are_zero, target))


def read_binary(data: bytes, target: Target) -> Binary:
    try:
        if data.startswith(_BITCODE_MAGICS):
            return _ask(target, ("import_spir", data))
        program, is_described = stored.unpack(data)
        if is_described or program.kind != "executable":
            return Binary(program, target)
        return _link([program], "executable", False, target)
    except BuildFailure as failure:
        raise InvalidBinary(f"the binary cannot be used: {failure}") from None


def _translate(
    text: bytes, headers: Sequence[tuple[str, bytes]], option_text: str, target: Target, kind: Kind
) -> Binary:
    parsed = options.for_compiler(options.split(option_text))._replace(keeps_source=bool(CHECK))
    size = len(text) + sum(len(header) for _, header in headers)
    if size > MAX_SOURCE_BYTES:
        raise BuildFailure(f"error: the source has {size} bytes; the limit is {MAX_SOURCE_BYTES}")
    source = Source(text, tuple(headers))
    return _ask(target, ("translate", source, parsed, features_of(target), kind))


def _link(programs: list[Program], kind: Kind, denormals_are_zero: bool, target: Target) -> Binary:
    flushing = denormals_are_zero or all(program.denormals_are_zero for program in programs)
    return _ask(target, ("link", tuple(program.bitcode for program in programs), kind, flushing))


def _ask(target: Target, request: tuple[object, ...]) -> Binary:
    """The answer holds for as long as the files that it came from stay as they were."""
    key = cache.key(*request)
    if entry := cache.read(key):
        kind, rest, log, files = entry.description
        if all(file_state(path) == state for path, state in files):
            return Binary(program_from((kind, entry.body, *rest)), target, log)
    start = monotonic_ns()
    fields, log, files = FOREGROUND.ask(*request)
    note_build("translation", str(request[0]), start)
    program = program_from(fields)
    if files is not None:
        cache.write(key, program.bitcode, (program.kind, program[2:], log, files))
        if cache.read(_used_key()) is None:
            cache.write(_used_key(), b"", None)
    return Binary(program, target, log)


def _used_key() -> bytes:
    return cache.key("used")


def _ready(binary: Binary) -> Binary:
    """Generate code now where that wastes little, so that a failure is a failure of the build."""
    if settings.wants_remarks():
        for kernel in binary.kernels:
            remarks = binary.load(kernel.name, general_variant(kernel, WIDTH)).code.remarks
            binary.log += remarks.rstrip("\n") + "\n"
    elif (
        len(binary.kernels) <= _FEW_KERNELS and len(binary.program.bitcode) <= _SMALL_BITCODE_BYTES
    ):
        for kernel in binary.kernels:
            variant = general_variant(kernel, WIDTH)
            if not variant.image_formats and not variant.samplers:
                binary.load(kernel.name, variant)
    return binary
