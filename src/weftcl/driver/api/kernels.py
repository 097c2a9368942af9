"""Kernels: creating them, setting their arguments, and queries."""

import math
from typing import NamedTuple

from weftcl.driver import _native
from weftcl.driver.api import checks, encode
from weftcl.driver.core.binding import SvmPointer
from weftcl.driver.core.device import DEVICES, Device
from weftcl.driver.core.kernel import KERNELS, Kernel
from weftcl.driver.core.memory import MEMORIES, SAMPLERS
from weftcl.driver.core.program import PROGRAMS
from weftcl.driver.errors import CLError
from weftcl.opencl import (
    ArgAccess,
    ArgAddress,
    ArgInfo,
    ArgTypeQualifier,
    KernelExecInfo,
    KernelInfo,
    MemFlag,
    MemType,
    Status,
    SubGroupInfo,
    WorkGroupInfo,
)
from weftcl.protocol import kernel as protocol
from weftcl.protocol.kernel import Argument

_HANDLE_BYTES = 8
_FORBIDDING_FLAGS = {
    "read_only": MemFlag.WRITE_ONLY,
    "write_only": MemFlag.READ_ONLY,
    "read_write": MemFlag.WRITE_ONLY | MemFlag.READ_ONLY,
}
_IMAGE_TYPES = {f"{name.lower()}_t": value for name, value in MemType.members().items()}
_ADDRESS_SPACES = {
    "global": ArgAddress.GLOBAL,
    "image": ArgAddress.GLOBAL,
    "constant": ArgAddress.CONSTANT,
    "local": ArgAddress.LOCAL,
}


def clCreateKernel(handle: int, name: int) -> int:
    program = PROGRAMS[handle]
    checks.require(name, "kernel_name")
    return Kernel(program, _native.read_string(name).decode(errors="replace")).handle


def clCreateKernelsInProgram(handle: int, room: int, array: int, count_pointer: int) -> None:
    program = PROGRAMS[handle]
    first, *others = program.executables()
    names = [name for name in first.kernels if all(name in other.kernels for other in others)]
    if array:
        if room < len(names):
            sentence = f"num_kernels is {room}, but the program has {len(names)} kernels"
            raise CLError(Status.INVALID_VALUE, sentence)
        _native.write(array, encode.words([Kernel(program, name).handle for name in names]))
    checks.write_count(count_pointer, len(names))


def clCloneKernel(handle: int) -> int:
    kernel = KERNELS[handle]
    clone = Kernel(kernel.program, kernel.description.name)
    clone.values = kernel.values.copy()
    clone.indirect_pointers = kernel.indirect_pointers
    return clone.handle


clRetainKernel, clReleaseKernel = checks.counting_functions(KERNELS)


def _argument(kernel: Kernel, index: int) -> Argument:
    if index >= len(kernel.arguments):
        name, count = kernel.description.name, len(kernel.arguments)
        raise CLError(Status.INVALID_ARG_INDEX, f"arg_index is {index}, but {name} takes {count}")
    return kernel.arguments[index]


def _bad_argument(status: int, kernel: Kernel, index: int, problem: str) -> CLError:
    argument = kernel.arguments[index]
    which = f"argument {index} ({argument.type_name} {argument.name})"
    return CLError(status, f"{which} of {kernel.description.name} {problem}")


def clSetKernelArg(handle: int, index: int, size: int, pointer: int) -> None:
    kernel = KERNELS[handle]
    argument = _argument(kernel, index)
    kind = argument.kind
    if kind == "local":
        if pointer:
            raise _bad_argument(Status.INVALID_ARG_VALUE, kernel, index, "takes NULL, and a size")
        if not size:
            raise _bad_argument(Status.INVALID_ARG_SIZE, kernel, index, "cannot have size 0")
        kernel.values[index] = size
        return
    wanted = argument.size if kind == "value" else _HANDLE_BYTES
    if size != wanted:
        problem = f"has {wanted} bytes, but arg_size is {size}"
        raise _bad_argument(Status.INVALID_ARG_SIZE, kernel, index, problem)
    if kind in ("global", "constant"):
        memory_handle = pointer and _native.read_word(pointer)
        if memory_handle:
            memory = MEMORIES[memory_handle]
            if memory.layout or memory.context is not kernel.context:
                problem = "takes a buffer of the kernel's context"
                raise _bad_argument(Status.INVALID_MEM_OBJECT, kernel, index, problem)
        kernel.values[index] = memory_handle
    elif not pointer:
        status = Status.INVALID_SAMPLER if kind == "sampler" else Status.INVALID_ARG_VALUE
        raise _bad_argument(status, kernel, index, "cannot be NULL")
    elif kind == "value":
        kernel.values[index] = _native.read(pointer, size)
    elif kind == "sampler":
        kernel.values[index] = SAMPLERS[_native.read_word(pointer)].bits
    else:
        _set_image(kernel, index, _native.read_word(pointer))


def _set_image(kernel: Kernel, index: int, handle: int) -> None:
    image, argument = MEMORIES[handle], kernel.arguments[index]
    wanted = _IMAGE_TYPES.get(argument.type_name, image.type)  # A typedef hides the kind.
    if not image.layout or image.type != wanted or image.context is not kernel.context:
        problem = "takes an image of that kind, of the kernel's context"
        raise _bad_argument(Status.INVALID_MEM_OBJECT, kernel, index, problem)
    if flag := image.flags & _FORBIDDING_FLAGS.get(argument.access, 0):
        problem = f"is {argument.access}, but the image has {MemFlag.name_of(flag)}"
        raise _bad_argument(Status.INVALID_ARG_VALUE, kernel, index, problem)
    kernel.values[index] = handle


def _svm_kernel(handle: int) -> Kernel:
    kernel = KERNELS[handle]
    if not any(device.facts.svm_capabilities for device in kernel.context.devices):
        raise CLError(Status.INVALID_OPERATION, "no device of the context has SVM")
    return kernel


def clSetKernelArgSVMPointer(handle: int, index: int, pointer: int) -> None:
    kernel = _svm_kernel(handle)
    if _argument(kernel, index).kind not in ("global", "constant"):
        raise _bad_argument(Status.INVALID_ARG_VALUE, kernel, index, "does not take a pointer")
    kernel.values[index] = SvmPointer(pointer)


def clSetKernelExecInfo(handle: int, name: int, size: int, value: int) -> None:
    kernel = _svm_kernel(handle)
    if name == KernelExecInfo.SVM_PTRS and size % 8 == 0 and (value or not size):
        kernel.indirect_pointers = _native.read_words(value, size // 8)
        kernel.forget_launches()
    elif name != KernelExecInfo.SVM_FINE_GRAIN_SYSTEM or size != 4 or not value:
        sentence = f"{KernelExecInfo.name_of(name)} cannot be set to these {size} bytes"
        raise CLError(Status.INVALID_VALUE, sentence)
    elif any(_native.read(value, size)):
        raise CLError(Status.INVALID_OPERATION, "fine-grained system SVM is not offered")


_QUERIES: checks.Queries[Kernel] = {
    KernelInfo.FUNCTION_NAME: lambda kernel: encode.string(kernel.description.name),
    KernelInfo.NUM_ARGS: lambda kernel: encode.uint(len(kernel.arguments)),
    KernelInfo.REFERENCE_COUNT: checks.reference_count,
    KernelInfo.CONTEXT: lambda kernel: checks.handle_of(kernel.context),
    KernelInfo.PROGRAM: lambda kernel: checks.handle_of(kernel.program),
    KernelInfo.ATTRIBUTES: lambda kernel: encode.string(kernel.description.attributes),
}

clGetKernelInfo = checks.info_function(KERNELS, _QUERIES, KernelInfo)

_ARGUMENT_QUERIES: checks.Queries[Argument] = {
    ArgInfo.NAME: lambda argument: encode.string(argument.name),
    ArgInfo.TYPE_NAME: lambda argument: encode.string(argument.type_name),
    ArgInfo.ADDRESS_QUALIFIER: lambda argument: encode.uint(
        _ADDRESS_SPACES.get(argument.kind, ArgAddress.PRIVATE)
    ),
    ArgInfo.ACCESS_QUALIFIER: lambda argument: encode.uint(
        getattr(ArgAccess, argument.access.upper())
    ),
    ArgInfo.TYPE_QUALIFIER: lambda argument: encode.word(
        sum(getattr(ArgTypeQualifier, word.upper()) for word in set(argument.type_qualifiers))
    ),
}


def clGetKernelArgInfo(handle: int, index: int, name: int, *answer: int) -> None:
    kernel = KERNELS[handle]
    data = checks.look_up(_ARGUMENT_QUERIES, _argument(kernel, index), name, ArgInfo)
    builds = kernel.program.builds.values()
    if kernel.program.source and not any("-cl-kernel-arg-info" in b.options for b in builds):
        sentence = "the program was not built with -cl-kernel-arg-info"
        raise CLError(Status.KERNEL_ARG_INFO_NOT_AVAILABLE, sentence)
    checks.answer(data, *answer)


class _OnDevice(NamedTuple):
    kernel: Kernel
    device: Device
    description: protocol.Kernel

    @property
    def max_items(self) -> int:
        return self.device.processor.max_group_items(self.description)


def _on_device(handle: int, device_handle: int) -> _OnDevice:
    kernel = KERNELS[handle]
    program = kernel.program
    if device_handle or len(program.devices) > 1:
        device = DEVICES[device_handle]
        program.own_device(device)
    else:
        (device,) = program.devices
    return _OnDevice(kernel, device, program.executable_on(device).kernels[kernel.description.name])


_GROUP_QUERIES: checks.Queries[_OnDevice] = {
    WorkGroupInfo.WORK_GROUP_SIZE: lambda on: encode.word(on.max_items),
    WorkGroupInfo.COMPILE_WORK_GROUP_SIZE: lambda on: encode.words(
        on.description.required_local_size or (0, 0, 0)
    ),
    WorkGroupInfo.LOCAL_MEM_SIZE: lambda on: encode.word(
        min(on.description.local_bytes + on.kernel.local_argument_bytes(), 2**64 - 1)
    ),
    WorkGroupInfo.PRIVATE_MEM_SIZE: lambda on: encode.word(on.description.private_bytes),
    WorkGroupInfo.PREFERRED_WORK_GROUP_SIZE_MULTIPLE: lambda on: encode.word(on.device.facts.lanes),
}


def clGetKernelWorkGroupInfo(handle: int, device: int, name: int, *answer: int) -> None:
    on = _on_device(handle, device)
    checks.answer(checks.look_up(_GROUP_QUERIES, on, name, WorkGroupInfo), *answer)


def clGetKernelSubGroupInfo(handle: int, device: int, name: int, *arguments: int) -> None:
    input_size, input, room, value, size_pointer = arguments
    on = _on_device(handle, device)
    lanes = on.device.facts.sub_group_size
    if name == SubGroupInfo.MAX_NUM_SUB_GROUPS:
        numbers = [-(-on.max_items // lanes)]
    elif name == SubGroupInfo.COMPILE_NUM_SUB_GROUPS:
        numbers = [0]
    elif name == SubGroupInfo.MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
        numbers = [min(lanes, math.prod(_read_input(input, input_size, 3)))]
    elif name == SubGroupInfo.SUB_GROUP_COUNT_FOR_NDRANGE:
        numbers = [-(-math.prod(_read_input(input, input_size, 3)) // lanes) % 2**64]
    elif name == SubGroupInfo.LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
        (count,) = _read_input(input, input_size, 1)
        size = on.description.required_local_size or (count * lanes, 1, 1)
        items = math.prod(size)
        possible = 0 < items <= on.max_items and -(-items // lanes) == count
        numbers = list(size if possible else (0, 0, 0))[: max(room // 8, 1) if value else 3]
    else:
        raise CLError(Status.INVALID_VALUE, f"param_name {name:#x} is not a sub-group query")
    checks.answer(encode.words(numbers), room, value, size_pointer)


def _read_input(pointer: int, size: int, most: int) -> tuple[int, ...]:
    checks.require(pointer, "input_value")
    if size % 8 or not 1 <= size // 8 <= most:
        sentence = f"input_value_size is {size}, not that of 1 to {most} size_t"
        raise CLError(Status.INVALID_VALUE, sentence)
    return _native.read_words(pointer, size // 8)


clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo
