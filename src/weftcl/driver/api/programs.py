"""Programs: creating, building, compiling, linking and queries."""

import os
from collections.abc import Callable

from weftcl.driver import _native, building
from weftcl.driver.api import checks, encode
from weftcl.driver.building import Binary
from weftcl.driver.core.context import CONTEXTS, Context
from weftcl.driver.core.device import DEVICES, Device
from weftcl.driver.core.program import PROGRAMS, Build, Program, Step
from weftcl.driver.errors import CLError
from weftcl.opencl import BinaryType, BuildInfo, ProgramInfo, Status

_BUILD = Step(Status.INVALID_BUILD_OPTIONS, Status.BUILD_PROGRAM_FAILURE)
_COMPILE = Step(Status.INVALID_COMPILER_OPTIONS, Status.COMPILE_PROGRAM_FAILURE)
_LINK = Step(Status.INVALID_LINKER_OPTIONS, Status.LINK_PROGRAM_FAILURE)
_BINARY_TYPES = {
    "object": BinaryType.COMPILED_OBJECT,
    "library": BinaryType.LIBRARY,
    "executable": BinaryType.EXECUTABLE,
    "intermediate": BinaryType.INTERMEDIATE,
}


def clCreateProgramWithSource(handle: int, count: int, strings: int, lengths: int) -> int:
    context = CONTEXTS[handle]
    checks.require(strings, "strings")
    pointers = checks.read_list(count, strings, "strings", Status.INVALID_VALUE)
    sizes = _native.read_words(lengths, count) if lengths else (0,) * count
    pieces = []
    for pointer, size in zip(pointers, sizes, strict=True):
        checks.require(pointer, "an entry of strings")
        piece = _native.read(pointer, size) if size else _native.read_string(pointer)
        pieces.append(piece.rstrip(b"\0"))  # Many programs count the terminator.
    return Program(context, context.devices, b"".join(pieces)).handle


def read_devices(context: Context, count: int, pointer: int) -> list[Device]:
    devices = checks.read_objects(DEVICES, count, pointer, "device_list")
    for device in devices:
        context.require_device(device)
    return devices


def clCreateProgramWithBinary(
    handle: int, count: int, device_list: int, lengths: int, pointers: int, statuses: int
) -> int:
    context = CONTEXTS[handle]
    devices = read_devices(context, count, device_list)
    checks.require(lengths, "lengths")
    checks.require(pointers, "binaries")
    given = zip(
        _native.read_words(pointers, count), _native.read_words(lengths, count), strict=True
    )
    results = [_read_binary(device, *place) for device, place in zip(devices, given, strict=True)]
    if statuses:
        codes = [r.status if isinstance(r, CLError) else Status.SUCCESS for r in results]
        _native.write(statuses, b"".join(map(encode.sint, codes)))
    binaries = []
    for result in results:
        if isinstance(result, CLError):
            raise CLError(result.status, str(result))
        binaries.append(result)
    return Program(context, devices, binaries=binaries).handle


def _read_binary(device: Device, pointer: int, size: int) -> Binary | CLError:
    if not pointer or not size:
        return CLError(Status.INVALID_VALUE, "a binary is NULL or has length 0")
    try:
        return building.read_binary(_native.read(pointer, size), device.processor.target)
    except building.InvalidBinary as error:
        return CLError(Status.INVALID_BINARY, str(error))


def _read_text(pointer: int) -> str:
    return os.fsdecode(_native.read_string(pointer)) if pointer else ""


def _chosen_devices(program: Program, count: int, pointer: int) -> list[Device]:
    handles = checks.read_list(count, pointer, "device_list", Status.INVALID_VALUE)
    devices = [program.own_device(DEVICES[handle]) for handle in handles]
    return list(dict.fromkeys(devices or program.devices))


def _run(
    program: Program,
    step: Step,
    devices: list[Device],
    options: str,
    make: Callable[[Device], Binary],
    notify: int,
    user_data: int,
) -> None:
    """A build always ends before the call returns, so its callback is called from here."""
    checks.require_callback(notify, user_data)
    failure = program.run_step(step, devices, options, make)
    if notify:
        _native.call(notify, program.handle, user_data)
    if failure:
        raise CLError(failure.status, str(failure))


def _input(program: Program, device: Device) -> bytes | Binary:
    return program.given[device] if program.source is None else program.source


def clBuildProgram(handle: int, count: int, device_list: int, text: int, *callback: int) -> None:
    program, options = PROGRAMS[handle], _read_text(text)
    devices = _chosen_devices(program, count, device_list)
    if program.source is None and not program.given:
        raise CLError(Status.INVALID_OPERATION, "the program was made by linking")

    def build(device: Device) -> Binary:
        return building.build(_input(program, device), options, device.processor.target)

    _run(program, _BUILD, devices, options, build, *callback)


def clCompileProgram(handle: int, count: int, device_list: int, text: int, *arguments: int) -> None:
    header_count, header_list, name_list, notify, user_data = arguments
    program, options = PROGRAMS[handle], _read_text(text)
    devices = _chosen_devices(program, count, device_list)
    headers = _read_headers(header_count, header_list, name_list)
    is_spir = program.given and all(b.kind == "intermediate" for b in program.given.values())
    if program.source is None and not is_spir:
        raise CLError(Status.INVALID_OPERATION, "the program has no source")

    def compile(device: Device) -> Binary:
        return building.compile(_input(program, device), options, device.processor.target, headers)

    _run(program, _COMPILE, devices, options, compile, notify, user_data)


def _read_headers(count: int, header_list: int, name_list: int) -> list[tuple[str, bytes]]:
    handles = checks.read_list(count, header_list, "input_headers", Status.INVALID_VALUE)
    names = checks.read_list(count, name_list, "header_include_names", Status.INVALID_VALUE)
    headers = []
    for handle, name in zip(handles, names, strict=True):
        checks.require(name, "an entry of header_include_names")
        source = PROGRAMS[handle].source
        if source is None:
            raise CLError(Status.INVALID_OPERATION, f"header {_read_text(name)} has no source")
        headers.append((_read_text(name), source))
    return headers


def clLinkProgram(handle: int, count: int, device_list: int, text: int, *arguments: int) -> int:
    input_count, input_list, notify, user_data = arguments
    context, options = CONTEXTS[handle], _read_text(text)
    devices = read_devices(context, count, device_list) if count or device_list else context.devices
    devices = list(dict.fromkeys(devices))
    programs = checks.read_objects(PROGRAMS, input_count, input_list, "input_programs")
    checks.require_callback(notify, user_data)
    inputs = {device: found for device in devices if (found := _link_inputs(programs, device))}
    if not inputs:
        raise CLError(
            Status.INVALID_OPERATION, "the programs are not compiled objects or libraries"
        )

    def link(device: Device) -> Binary:
        return building.link(inputs[device], options, device.processor.target)

    program = Program(context, devices)
    try:
        _run(program, _LINK, list(inputs), options, link, notify, user_data)
    except CLError as error:
        if error.status == _LINK.failure:
            error.result = program.handle  # For its log.
        else:
            program.release()
        raise
    return program.handle


def _link_inputs(programs: list[Program], device: Device) -> list[Binary]:
    binaries = [program.builds.get(device, Build()).binary for program in programs]
    usable = [binary for binary in binaries if binary and binary.kind != "executable"]
    if usable and len(usable) < len(programs):
        sentence = f"only some of the programs are objects or libraries for {device.facts.name}"
        raise CLError(Status.INVALID_OPERATION, sentence)
    return usable


def clUnloadCompiler() -> None:
    """The compiler is a process of its own, so there is nothing to unload."""


def clUnloadPlatformCompiler(platform: int) -> None:
    if platform != _native.platform_handle():
        raise CLError(Status.INVALID_PLATFORM, "platform is not WeftCL")


def _binaries(program: Program) -> list[bytes]:
    builds = [program.builds[device] for device in program.devices]
    return [build.binary.to_bytes() if build.binary else b"" for build in builds]


def _no_constructors(program: Program) -> bytes:
    program.executables()
    return encode.uint(0)


_QUERIES: checks.Queries[Program] = {
    ProgramInfo.REFERENCE_COUNT: checks.reference_count,
    ProgramInfo.CONTEXT: lambda program: checks.handle_of(program.context),
    ProgramInfo.NUM_DEVICES: lambda program: encode.uint(len(program.devices)),
    ProgramInfo.DEVICES: lambda program: encode.words([d.handle for d in program.devices]),
    ProgramInfo.SOURCE: lambda program: (program.source or b"") + b"\0",
    ProgramInfo.IL: lambda program: b"",
    ProgramInfo.BINARY_SIZES: lambda program: encode.words([len(b) for b in _binaries(program)]),
    ProgramInfo.NUM_KERNELS: lambda program: encode.word(len(program.executables()[0].kernels)),
    ProgramInfo.KERNEL_NAMES: lambda program: encode.string(
        ";".join(program.executables()[0].kernels)
    ),
    ProgramInfo.SCOPE_GLOBAL_CTORS_PRESENT: _no_constructors,
    ProgramInfo.SCOPE_GLOBAL_DTORS_PRESENT: _no_constructors,
}


def clGetProgramInfo(handle: int, name: int, room: int, value: int, size_pointer: int) -> None:
    program = PROGRAMS[handle]
    if name != ProgramInfo.BINARIES:
        checks.answer(
            checks.look_up(_QUERIES, program, name, ProgramInfo), room, value, size_pointer
        )
        return
    # Here `value` holds the program's own pointers, through which the binaries are written.
    count = len(program.devices)
    pointers = _native.read_words(value, count) if value and room >= 8 * count else (0,) * count
    checks.answer(encode.words(pointers), room, value, size_pointer)
    for pointer, binary in zip(pointers, _binaries(program), strict=True):
        if pointer:
            _native.write(pointer, binary)


_BUILD_QUERIES: checks.Queries[Build] = {
    BuildInfo.BUILD_STATUS: lambda build: encode.sint(build.status),
    BuildInfo.BUILD_OPTIONS: lambda build: os.fsencode(build.options) + b"\0",
    BuildInfo.BUILD_LOG: lambda build: encode.string(build.log),
    BuildInfo.BINARY_TYPE: lambda build: encode.uint(
        _BINARY_TYPES[build.binary.kind] if build.binary else BinaryType.NONE
    ),
    BuildInfo.BUILD_GLOBAL_VARIABLE_TOTAL_SIZE: lambda build: encode.word(
        build.binary.variable_bytes if build.binary else 0
    ),
}


def clGetProgramBuildInfo(handle: int, device: int, name: int, *answer: int) -> None:
    program = PROGRAMS[handle]
    build = program.builds[program.own_device(DEVICES[device])]
    checks.answer(checks.look_up(_BUILD_QUERIES, build, name, BuildInfo), *answer)


clRetainProgram, clReleaseProgram = checks.counting_functions(PROGRAMS)
