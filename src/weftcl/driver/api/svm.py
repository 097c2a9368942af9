"""Shared virtual memory."""

from functools import partial

from weftcl.driver import _native
from weftcl.driver.api import checks, encode, regions, transfers
from weftcl.driver.api.buffers import KERNEL_ACCESS
from weftcl.driver.api.enqueue import publish, read_waits
from weftcl.driver.core import limits
from weftcl.driver.core.context import CONTEXTS, Context
from weftcl.driver.core.queue import QUEUES, Queue
from weftcl.driver.devices.interface import Place
from weftcl.driver.devices.storage import Storage
from weftcl.driver.errors import CLError
from weftcl.opencl import CommandType, MemFlag, Status

_MAX_ALIGNMENT = 2**21
_ADDRESS_LIMIT = 2**63


def clSVMAlloc(handle: int, flags: int, size: int, alignment: int) -> int:
    context = CONTEXTS[handle]
    fine, atomics = MemFlag.SVM_FINE_GRAIN_BUFFER, MemFlag.SVM_ATOMICS
    checks.require_flags(flags, KERNEL_ACCESS | fine | atomics, "flags")
    if not any(device.facts.svm_capabilities for device in context.devices):
        raise CLError(Status.INVALID_OPERATION, "no device of the context has SVM")
    if (flags & KERNEL_ACCESS).bit_count() > 1 or flags & (fine | atomics) == atomics:
        raise CLError(Status.INVALID_VALUE, f"the flags {flags:#x} do not go together")
    if not 0 < size <= context.max_allocation_bytes:
        sentence = f"size is {size}, not from 1 to {context.max_allocation_bytes}"
        raise CLError(Status.INVALID_VALUE, sentence)
    if alignment.bit_count() > 1 or alignment > _MAX_ALIGNMENT:
        sentence = f"alignment is {alignment}, not a power of two up to {_MAX_ALIGNMENT}"
        raise CLError(Status.INVALID_VALUE, sentence)
    alignment = max(alignment, limits.ALIGNMENT)
    whole = Storage.allocate(size + alignment - limits.ALIGNMENT)
    storage = Storage(whole.address + -whole.address % alignment, size, whole)
    storage.flags = flags
    context.svm.add(storage)
    context.forget_launches()
    return storage.address


def clSVMFree(handle: int, pointer: int) -> None:
    context = CONTEXTS[handle]
    if not _free(context, pointer):
        raise CLError(Status.INVALID_VALUE, f"{pointer:#x} is not an SVM allocation of the context")


def _free(context: Context, pointer: int) -> bool:
    known = not pointer or context.svm.remove(pointer)
    context.forget_launches()
    _native.collect()
    return known


def _svm_queue(handle: int) -> Queue:
    queue = QUEUES[handle]
    if not queue.device.facts.svm_capabilities:
        raise CLError(Status.INVALID_OPERATION, f"{queue.device.facts.name} has no SVM")
    return queue


def _place(queue: Queue, pointer: int, size: int, name: str) -> Place:
    """Memory in an SVM allocation, or any other of the program's."""
    checks.require(pointer, name)
    storage = queue.context.svm.find(pointer)
    end = storage.address + storage.size if storage else _ADDRESS_LIMIT
    if pointer + size > end:
        raise CLError(Status.INVALID_VALUE, f"{size} bytes at {name} reach past its allocation")
    return (storage, pointer - storage.address, 0, 0) if storage else (None, pointer, 0, 0)


def clEnqueueSVMFree(handle: int, *arguments: int) -> None:
    pointer_count, array, function, user_data, count, wait_list, event = arguments
    queue = _svm_queue(handle)
    pointers = checks.read_list(pointer_count, array, "svm_pointers", Status.INVALID_VALUE)
    waits = read_waits(queue, count, wait_list)
    queue.hold()
    command = queue.stream.call(partial(_free_all, queue, pointers, function, user_data), waits)
    command.on_host().watch(0, lambda status: queue.let_go())
    publish(queue, CommandType.SVM_FREE, command, event)


def _free_all(queue: Queue, pointers: tuple[int, ...], function: int, user_data: int) -> None:
    if function:
        address, _owner = _native.allocate(8 * len(pointers))
        _native.write(address, encode.words(pointers))
        _native.call(function, queue.handle, len(pointers), address, user_data)
    else:
        for pointer in pointers:
            _free(queue.context, pointer)


def clEnqueueSVMMemcpy(handle: int, *arguments: int) -> None:
    blocking, to_pointer, source_pointer, size, count, wait_list, event = arguments
    queue = _svm_queue(handle)
    to = _place(queue, to_pointer, size, "dst_ptr")
    source = _place(queue, source_pointer, size, "src_ptr")
    waits = read_waits(queue, count, wait_list)
    regions.require_apart(to, source, (size, 1, 1))
    command = queue.stream.copy(to, source, (size, 1, 1), waits)
    publish(queue, CommandType.SVM_MEMCPY, command, event, blocking)


def clEnqueueSVMMemFill(handle: int, *arguments: int) -> None:
    pointer, pattern_pointer, pattern_size, size, count, wait_list, event = arguments
    queue = _svm_queue(handle)
    to = _place(queue, pointer, size, "svm_ptr")
    pattern = transfers.read_pattern(pattern_pointer, pattern_size, pointer, size)
    command = queue.stream.fill(to, pattern, (size, 1, 1), read_waits(queue, count, wait_list))
    publish(queue, CommandType.SVM_MEMFILL, command, event)


def clEnqueueSVMMap(handle: int, *arguments: int) -> None:
    blocking, flags, pointer, size, count, wait_list, event = arguments
    queue = _svm_queue(handle)
    _place(queue, pointer, size, "svm_ptr")
    if size == 0:
        raise CLError(Status.INVALID_VALUE, "size is 0")
    transfers.check_map_flags(flags)
    _order_only(queue, CommandType.SVM_MAP, count, wait_list, event, blocking)


def clEnqueueSVMUnmap(handle: int, pointer: int, count: int, wait_list: int, event: int) -> None:
    queue = _svm_queue(handle)
    checks.require(pointer, "svm_ptr")
    _order_only(queue, CommandType.SVM_UNMAP, count, wait_list, event)


def clEnqueueSVMMigrateMem(handle: int, *arguments: int) -> None:
    pointer_count, array, size_array, flags, count, wait_list, event = arguments
    queue = _svm_queue(handle)
    checks.require(array, "svm_pointers")
    pointers = checks.read_list(pointer_count, array, "svm_pointers", Status.INVALID_VALUE)
    sizes = _native.read_words(size_array, pointer_count) if size_array else (0,) * pointer_count
    for pointer, size in zip(pointers, sizes, strict=True):
        if _place(queue, pointer, size, "an entry of svm_pointers")[0] is None:
            raise CLError(Status.INVALID_VALUE, f"{pointer:#x} is in no SVM allocation")
    transfers.check_migration_flags(flags)
    _order_only(queue, CommandType.SVM_MIGRATE_MEM, count, wait_list, event)


def _order_only(
    queue: Queue, type: int, count: int, wait_list: int, event: int, blocking: int = 0
) -> None:
    """SVM is host memory, so nothing has to move."""
    command = queue.stream.share((), type, 0, read_waits(queue, count, wait_list))
    publish(queue, type, command, event, blocking)
