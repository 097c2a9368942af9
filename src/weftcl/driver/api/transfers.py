"""Reading, writing, copying, filling, mapping and migrating buffers."""

from collections.abc import Callable
from contextlib import suppress

from weftcl.driver import _native
from weftcl.driver.api import checks, regions
from weftcl.driver.api.buffers import check_bounds, find_buffer
from weftcl.driver.api.enqueue import publish, read_waits
from weftcl.driver.core.memory import MEMORIES, Memory
from weftcl.driver.core.queue import QUEUES, Queue
from weftcl.driver.devices.interface import Place, Waits
from weftcl.driver.devices.storage import Storage
from weftcl.driver.errors import CLError
from weftcl.opencl import CommandType, MapFlag, MemFlag, MigrationFlag, Status
from weftcl.protocol.kernel import Size

_NO_READING = MemFlag.HOST_WRITE_ONLY | MemFlag.HOST_NO_ACCESS
_NO_WRITING = MemFlag.HOST_READ_ONLY | MemFlag.HOST_NO_ACCESS
_WRITING = MapFlag.WRITE | MapFlag.WRITE_INVALIDATE_REGION
_READS = frozenset({CommandType.READ_BUFFER, CommandType.READ_BUFFER_RECT, CommandType.READ_IMAGE})
_PATTERN_SIZES = frozenset(2**n for n in range(8))


def _refuse_host(memory: Memory, forbidding: int) -> None:
    if memory.flags & forbidding:
        sentence = f"the memory object has {MemFlag.name_of(memory.flags & forbidding)}"
        raise CLError(Status.INVALID_OPERATION, sentence)


def exchange(
    queue: Queue,
    type: int,
    memory: Memory,
    inside: Place,
    host: Place,
    extent: Size,
    waits: Waits,
    event: int,
    blocking: int,
) -> None:
    """Read or write, as `type` says."""
    if type in _READS:
        _refuse_host(memory, _NO_READING)
        command = queue.stream.copy(host, inside, extent, waits, blocking != 0)
    else:
        _refuse_host(memory, _NO_WRITING)
        command = queue.stream.copy(inside, host, extent, waits, blocking != 0)
    publish(queue, type, command, event, blocking)


def _linear(type: int) -> Callable[..., None]:
    def read_or_write(
        queue_handle: int,
        handle: int,
        blocking: int,
        offset: int,
        size: int,
        pointer: int,
        count: int,
        wait_list: int,
        event: int,
    ) -> None:
        queue = QUEUES[queue_handle]
        buffer = find_buffer(queue.context, handle)
        if not pointer or offset + size > buffer.storage.size:
            checks.require(pointer, "ptr")
            check_bounds(buffer, offset, size)
        waits = read_waits(queue, count, wait_list)
        inside, host = (buffer.storage, offset, 0, 0), (None, pointer, 0, 0)
        exchange(queue, type, buffer, inside, host, (size, 1, 1), waits, event, blocking)

    return read_or_write


def _rectangular(type: int) -> Callable[..., None]:
    def read_or_write(queue_handle: int, handle: int, blocking: int, *arguments: int) -> None:
        origin, host_origin, region, row, slice, host_row, host_slice, pointer = arguments[:8]
        count, wait_list, event = arguments[8:]
        queue = QUEUES[queue_handle]
        buffer = find_buffer(queue.context, handle)
        checks.require(pointer, "ptr")
        extent = regions.read_region(region)
        inside = _rectangle(buffer.storage, origin, row, slice, extent)
        host = _rectangle(pointer, host_origin, host_row, host_slice, extent)
        waits = read_waits(queue, count, wait_list)
        exchange(queue, type, buffer, inside, host, extent, waits, event, blocking)

    return read_or_write


def _rectangle(memory: Storage | int, origin: int, row: int, slice: int, extent: Size) -> Place:
    found = regions.place(memory, regions.read_size(origin, "an origin"), row, slice, extent)
    if found[3] % found[2]:
        sentence = f"slice pitch {found[3]} is not a multiple of row pitch {found[2]}"
        raise CLError(Status.INVALID_VALUE, sentence)
    return found


clEnqueueReadBuffer = _linear(CommandType.READ_BUFFER)
clEnqueueWriteBuffer = _linear(CommandType.WRITE_BUFFER)
clEnqueueReadBufferRect = _rectangular(CommandType.READ_BUFFER_RECT)
clEnqueueWriteBufferRect = _rectangular(CommandType.WRITE_BUFFER_RECT)


def clEnqueueCopyBuffer(queue_handle: int, *arguments: int) -> None:
    source_handle, to_handle, source_offset, to_offset, size, count, wait_list, event = arguments
    queue = QUEUES[queue_handle]
    source, to = find_buffer(queue.context, source_handle), find_buffer(queue.context, to_handle)
    check_bounds(source, source_offset, size)
    check_bounds(to, to_offset, size)
    places = (to.storage, to_offset, 0, 0), (source.storage, source_offset, 0, 0)
    waits = read_waits(queue, count, wait_list)
    regions.require_apart(*places, (size, 1, 1))
    publish(queue, CommandType.COPY_BUFFER, queue.stream.copy(*places, (size, 1, 1), waits), event)


def clEnqueueCopyBufferRect(queue_handle: int, *arguments: int) -> None:
    source_handle, to_handle, source_origin, to_origin, region = arguments[:5]
    source_row, source_slice, to_row, to_slice, count, wait_list, event = arguments[5:]
    queue = QUEUES[queue_handle]
    buffers = find_buffer(queue.context, source_handle), find_buffer(queue.context, to_handle)
    extent = regions.read_region(region)
    source = _rectangle(buffers[0].storage, source_origin, source_row, source_slice, extent)
    to = _rectangle(buffers[1].storage, to_origin, to_row, to_slice, extent)
    if source_handle == to_handle and source[2] != to[2] and source[3] != to[3]:
        raise CLError(Status.INVALID_VALUE, "a copy within one buffer has two sets of pitches")
    waits = read_waits(queue, count, wait_list)
    regions.require_apart(to, source, extent)
    publish(
        queue, CommandType.COPY_BUFFER_RECT, queue.stream.copy(to, source, extent, waits), event
    )


def read_pattern(pointer: int, pattern_size: int, start: int, size: int) -> bytes:
    checks.require(pointer, "pattern")
    if pattern_size not in _PATTERN_SIZES:
        sentence = f"pattern_size is {pattern_size}, not a power of two up to 128"
        raise CLError(Status.INVALID_VALUE, sentence)
    if start % pattern_size or size % pattern_size:
        sentence = f"the start and the size must be multiples of pattern_size {pattern_size}"
        raise CLError(Status.INVALID_VALUE, sentence)
    return _native.read(pointer, pattern_size)


def clEnqueueFillBuffer(queue_handle: int, handle: int, *arguments: int) -> None:
    pattern_pointer, pattern_size, offset, size, count, wait_list, event = arguments
    queue = QUEUES[queue_handle]
    buffer = find_buffer(queue.context, handle)
    check_bounds(buffer, offset, size)
    pattern = read_pattern(pattern_pointer, pattern_size, offset, size)
    waits = read_waits(queue, count, wait_list)
    command = queue.stream.fill((buffer.storage, offset, 0, 0), pattern, (size, 1, 1), waits)
    publish(queue, CommandType.FILL_BUFFER, command, event)


def check_map_flags(flags: int) -> None:
    checks.require_flags(flags, MapFlag.READ | _WRITING, "map_flags")
    if flags > MapFlag.WRITE_INVALIDATE_REGION:
        sentence = "CL_MAP_WRITE_INVALIDATE_REGION cannot go with other map_flags"
        raise CLError(Status.INVALID_VALUE, sentence)


def map_part(
    queue: Queue,
    type: int,
    memory: Memory,
    part: Storage,
    flags: int,
    waits: Waits,
    event: int,
    blocking: int,
) -> int:
    check_map_flags(flags)
    if flags & MapFlag.READ:
        _refuse_host(memory, _NO_READING)
    if flags & _WRITING:
        _refuse_host(memory, _NO_WRITING)
    command = queue.stream.share([part], type, flags, waits, blocking != 0)
    publish(queue, type, command, event, blocking)
    memory.maps.append((part, flags))
    return part.address


def clEnqueueMapBuffer(queue_handle: int, handle: int, *arguments: int) -> int:
    blocking, flags, offset, size, count, wait_list, event = arguments
    queue = QUEUES[queue_handle]
    buffer = find_buffer(queue.context, handle)
    if size == 0:
        raise CLError(Status.INVALID_VALUE, "size is 0")
    check_bounds(buffer, offset, size)
    part, waits = buffer.storage.part(offset, size), read_waits(queue, count, wait_list)
    return map_part(queue, CommandType.MAP_BUFFER, buffer, part, flags, waits, event, blocking)


def clEnqueueUnmapMemObject(
    queue_handle: int, handle: int, pointer: int, count: int, wait_list: int, event: int
) -> None:
    queue, memory = QUEUES[queue_handle], MEMORIES[handle]
    queue.context.require_own(memory.context, "memory object")
    waits = read_waits(queue, count, wait_list)
    for part, flags in tuple(memory.maps):
        if part.address == pointer:
            with suppress(ValueError):  # Another thread has unmapped this one.
                memory.maps.remove((part, flags))
                break
    else:
        raise CLError(Status.INVALID_VALUE, f"{pointer:#x} is not a map of the memory object")
    type = CommandType.UNMAP_MEM_OBJECT
    publish(queue, type, queue.stream.share([part], type, flags, waits), event)


def check_migration_flags(flags: int) -> None:
    checks.require_flags(flags, MigrationFlag.HOST | MigrationFlag.CONTENT_UNDEFINED, "flags")


def clEnqueueMigrateMemObjects(queue_handle: int, *arguments: int) -> None:
    memory_count, handles, flags, count, wait_list, event = arguments
    queue = QUEUES[queue_handle]
    memories = checks.read_objects(MEMORIES, memory_count, handles, "mem_objects")
    for memory in memories:
        queue.context.require_own(memory.context, "memory object")
    check_migration_flags(flags)
    type, waits = CommandType.MIGRATE_MEM_OBJECTS, read_waits(queue, count, wait_list)
    storages = [memory.storage for memory in memories]
    publish(queue, type, queue.stream.share(storages, type, flags, waits), event)
