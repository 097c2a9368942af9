"""Buffers, sub-buffers, and what all memory objects share."""

from functools import partial

from weftcl.driver import _native
from weftcl.driver.api import checks, encode
from weftcl.driver.core import limits
from weftcl.driver.core.context import CONTEXTS, Context
from weftcl.driver.core.memory import MEMORIES, Memory
from weftcl.driver.devices.storage import Storage
from weftcl.driver.errors import CLError
from weftcl.opencl import BufferCreateType, MemFlag, MemInfo, MemType, Status

KERNEL_ACCESS = MemFlag.READ_WRITE | MemFlag.WRITE_ONLY | MemFlag.READ_ONLY
HOST_ACCESS = MemFlag.HOST_WRITE_ONLY | MemFlag.HOST_READ_ONLY | MemFlag.HOST_NO_ACCESS
FROM_HOST = MemFlag.USE_HOST_PTR | MemFlag.COPY_HOST_PTR
_HOST_POINTER = FROM_HOST | MemFlag.ALLOC_HOST_PTR
_EXCLUSIVE = (
    KERNEL_ACCESS,
    HOST_ACCESS,
    FROM_HOST,
    MemFlag.USE_HOST_PTR | MemFlag.ALLOC_HOST_PTR,
)


def check_flags(flags: int, also_allowed: int = 0) -> None:
    checks.require_flags(flags, KERNEL_ACCESS | HOST_ACCESS | _HOST_POINTER | also_allowed, "flags")
    for group in _EXCLUSIVE:
        if (flags & group).bit_count() > 1:
            raise CLError(Status.INVALID_VALUE, f"flags has both {_names(flags & group)}")


def check_host_pointer(flags: int, pointer: int) -> None:
    if pointer and not flags & FROM_HOST:
        sentence = "host_ptr is given without CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR"
        raise CLError(Status.INVALID_HOST_PTR, sentence)
    if flags & FROM_HOST:
        checks.require(pointer, "host_ptr", Status.INVALID_HOST_PTR)


def inherit_flags(flags: int, parent: Memory) -> int:
    """The flags of a sub-buffer, or of an image on a buffer, which may only narrow its parent's."""
    if flags & _HOST_POINTER:
        sentence = f"{_names(flags & _HOST_POINTER)} can only come from the parent buffer"
        raise CLError(Status.INVALID_VALUE, sentence)
    for group, narrowest in ((KERNEL_ACCESS, 0), (HOST_ACCESS, MemFlag.HOST_NO_ACCESS)):
        own, theirs = flags & group, parent.flags & group
        if own not in (0, theirs, narrowest) and theirs not in (0, MemFlag.READ_WRITE):
            sentence = f"flags has {_names(own)}, but the parent buffer has {_names(theirs)}"
            raise CLError(Status.INVALID_VALUE, sentence)
        flags |= own or theirs
    return flags | parent.flags & _HOST_POINTER


def _names(flags: int) -> str:
    return " and ".join(MemFlag.name_of(bit) for bit in MemFlag.members().values() if flags & bit)


def read_memory_properties(pointer: int) -> tuple[int, ...]:
    return checks.as_given(pointer, checks.read_properties(pointer, (), Status.INVALID_PROPERTY))


def find_buffer(context: Context, handle: int) -> Memory:
    buffer = MEMORIES[handle]
    if buffer.layout is not None:
        raise CLError(Status.INVALID_MEM_OBJECT, "the memory object is an image, not a buffer")
    if buffer.context is not context:
        context.require_own(buffer.context, "buffer")
    return buffer


def clCreateBuffer(context: int, flags: int, size: int, pointer: int) -> int:
    return clCreateBufferWithProperties(context, 0, flags, size, pointer)


def clCreateBufferWithProperties(
    handle: int, properties: int, flags: int, size: int, pointer: int
) -> int:
    context = CONTEXTS[handle]
    given = read_memory_properties(properties) if properties else ()
    check_flags(flags)
    if not 0 < size <= context.max_allocation_bytes:
        sentence = f"size is {size}, not from 1 to {context.max_allocation_bytes}"
        raise CLError(Status.INVALID_BUFFER_SIZE, sentence)
    check_host_pointer(flags, pointer)
    if flags & MemFlag.USE_HOST_PTR:
        storage = _borrow(context, pointer, size)
        return Memory(context, flags, storage, pointer, properties=given).handle
    storage = Storage.allocate(size)
    if pointer:
        context.copy_now((storage, 0, 0, 0), (None, pointer, 0, 0), (size, 1, 1))
    return Memory(context, flags or MemFlag.READ_WRITE, storage, properties=given).handle


def _borrow(context: Context, pointer: int, size: int) -> Storage:
    shared = context.svm.find(pointer)
    if shared and pointer + size > shared.address + shared.size:
        sentence = f"size is {size}, which reaches past the SVM allocation at host_ptr"
        raise CLError(Status.INVALID_BUFFER_SIZE, sentence)
    return Storage(pointer, size, shared)


def clCreateSubBuffer(handle: int, flags: int, create_type: int, region: int) -> int:
    parent = MEMORIES[handle]
    if parent.parent or parent.layout:
        raise CLError(Status.INVALID_MEM_OBJECT, "the buffer is a sub-buffer or an image")
    check_flags(flags)
    flags = inherit_flags(flags, parent)
    if create_type != BufferCreateType.REGION:
        sentence = f"buffer_create_type is {create_type:#x}, not CL_BUFFER_CREATE_TYPE_REGION"
        raise CLError(Status.INVALID_VALUE, sentence)
    checks.require(region, "buffer_create_info")
    origin, size = _native.read_words(region, 2)
    if size == 0:
        raise CLError(Status.INVALID_BUFFER_SIZE, "the region's size is 0")
    check_bounds(parent, origin, size)
    if origin % limits.ALIGNMENT:
        sentence = f"the region's origin {origin} is not a multiple of {limits.ALIGNMENT}"
        raise CLError(Status.MISALIGNED_SUB_BUFFER_OFFSET, sentence)
    pointer = parent.host_address and parent.host_address + origin
    return Memory(parent.context, flags, parent.storage.part(origin, size), pointer, parent).handle


def check_bounds(buffer: Memory, offset: int, size: int) -> None:
    if offset + size > buffer.storage.size:
        sentence = f"{size} bytes at offset {offset} reach past the buffer's {buffer.storage.size}"
        raise CLError(Status.INVALID_VALUE, sentence)


def clSetMemObjectDestructorCallback(handle: int, notify: int, user_data: int) -> None:
    memory = MEMORIES[handle]
    checks.require(notify, "pfn_notify")
    memory.destructors.append(partial(_native.call, notify, handle, user_data))


_QUERIES: checks.Queries[Memory] = {
    MemInfo.TYPE: lambda memory: encode.uint(memory.type),
    MemInfo.FLAGS: lambda memory: encode.word(memory.flags),
    MemInfo.SIZE: lambda memory: encode.word(memory.storage.size),
    MemInfo.HOST_PTR: lambda memory: encode.word(memory.host_address),
    MemInfo.MAP_COUNT: lambda memory: encode.uint(len(memory.maps)),
    MemInfo.REFERENCE_COUNT: checks.reference_count,
    MemInfo.CONTEXT: lambda memory: checks.handle_of(memory.context),
    MemInfo.ASSOCIATED_MEMOBJECT: lambda memory: checks.handle_of(memory.parent),
    MemInfo.OFFSET: lambda memory: encode.word(
        memory.storage.offset if memory.type == MemType.BUFFER else 0
    ),
    MemInfo.USES_SVM_POINTER: lambda memory: encode.uint(
        memory.context.svm.find(memory.host_address) is not None
    ),
    MemInfo.PROPERTIES: lambda memory: encode.words(memory.properties),
}

clGetMemObjectInfo = checks.info_function(MEMORIES, _QUERIES, MemInfo)
clRetainMemObject, clReleaseMemObject = checks.counting_functions(MEMORIES)
