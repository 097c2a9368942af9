// Reading, writing, copying, filling, mapping and migrating buffers.
#include "api/transfers.h"

#include "api/buffers.h"
#include "api/regions.h"

namespace weftcl::api {
namespace {

constexpr cl_mem_flags NO_READING = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags NO_WRITING = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_bitfield WRITING = CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION;

void refuse_host(const Memory& memory, cl_mem_flags forbidding) {
    if (memory.flags & forbidding)
        fail(CL_INVALID_OPERATION, "the memory object has {}",
             name_of(names::MemFlag, memory.flags & forbidding));
}

void exchange_run(cl_command_type type, cl_command_queue queue_handle, cl_mem handle,
                  bool is_blocking, size_t offset, size_t size, const void* pointer,
                  EventArguments events) {
    Ref<Queue> queue = find<Queue>(queue_handle);
    Ref<Memory> buffer = find_buffer(*queue->context, handle);
    require(pointer, "ptr");
    check_bounds(*buffer, offset, size);
    exchange(*queue, type, *buffer, {Place::at(pointer), {buffer->storage, offset}, {size, 1, 1}},
             events, is_blocking);
}

/// One end of a rectangular transfer, as the program gives it.
struct Rectangle {
    const size_t* origin;
    size_t row_pitch, slice_pitch;

    Place within(Place memory, const Size& extent) const {
        memory.row_pitch = row_pitch;
        memory.slice_pitch = slice_pitch;
        Place place = rectangle(std::move(memory), read_size(origin, "an origin"), extent);
        if (place.slice_pitch % place.row_pitch)
            fail(CL_INVALID_VALUE, "slice pitch {} is not a multiple of row pitch {}",
                 place.slice_pitch, place.row_pitch);
        return place;
    }
};

void exchange_rectangle(cl_command_type type, cl_command_queue queue_handle, cl_mem handle,
                        bool is_blocking, Rectangle inside, Rectangle host, const size_t* region,
                        const void* pointer, EventArguments events) {
    Ref<Queue> queue = find<Queue>(queue_handle);
    Ref<Memory> buffer = find_buffer(*queue->context, handle);
    require(pointer, "ptr");
    Size extent = read_region(region);
    Place from = inside.within({buffer->storage}, extent);
    exchange(*queue, type, *buffer, {host.within(Place::at(pointer), extent), from, extent}, events,
             is_blocking);
}

}  // namespace

void exchange(Queue& queue, cl_command_type type, const Memory& memory, Copy copy,
              EventArguments events, bool is_blocking) {
    bool reads = type == CL_COMMAND_READ_BUFFER || type == CL_COMMAND_READ_BUFFER_RECT ||
                 type == CL_COMMAND_READ_IMAGE;
    refuse_host(memory, reads ? NO_READING : NO_WRITING);
    if (!reads) std::swap(copy.to, copy.from);
    enqueue(queue, type, std::move(copy), events, is_blocking);
}

void clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                         size_t size, void* pointer, cl_uint count, const cl_event* waits,
                         cl_event* event) {
    exchange_run(CL_COMMAND_READ_BUFFER, queue, buffer, blocking, offset, size, pointer,
                 {count, waits, event});
}

void clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                          size_t size, const void* pointer, cl_uint count, const cl_event* waits,
                          cl_event* event) {
    exchange_run(CL_COMMAND_WRITE_BUFFER, queue, buffer, blocking, offset, size, pointer,
                 {count, waits, event});
}

void clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                             const size_t* origin, const size_t* host_origin, const size_t* region,
                             size_t row, size_t slice, size_t host_row, size_t host_slice,
                             void* pointer, cl_uint count, const cl_event* waits, cl_event* event) {
    exchange_rectangle(CL_COMMAND_READ_BUFFER_RECT, queue, buffer, blocking, {origin, row, slice},
                       {host_origin, host_row, host_slice}, region, pointer, {count, waits, event});
}

void clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                              const size_t* origin, const size_t* host_origin, const size_t* region,
                              size_t row, size_t slice, size_t host_row, size_t host_slice,
                              const void* pointer, cl_uint count, const cl_event* waits,
                              cl_event* event) {
    exchange_rectangle(CL_COMMAND_WRITE_BUFFER_RECT, queue, buffer, blocking, {origin, row, slice},
                       {host_origin, host_row, host_slice}, region, pointer, {count, waits, event});
}

void clEnqueueCopyBuffer(cl_command_queue queue_handle, cl_mem from_handle, cl_mem to_handle,
                         size_t from_offset, size_t to_offset, size_t size, cl_uint count,
                         const cl_event* waits, cl_event* event) {
    Ref<Queue> queue = find<Queue>(queue_handle);
    Ref<Memory> from = find_buffer(*queue->context, from_handle);
    Ref<Memory> to = find_buffer(*queue->context, to_handle);
    check_bounds(*from, from_offset, size);
    check_bounds(*to, to_offset, size);
    Copy copy{{to->storage, to_offset}, {from->storage, from_offset}, {size, 1, 1}};
    require_apart(copy);
    enqueue(*queue, CL_COMMAND_COPY_BUFFER, std::move(copy), {count, waits, event});
}

void clEnqueueCopyBufferRect(cl_command_queue queue_handle, cl_mem from_handle, cl_mem to_handle,
                             const size_t* from_origin, const size_t* to_origin,
                             const size_t* region, size_t from_row, size_t from_slice,
                             size_t to_row, size_t to_slice, cl_uint count, const cl_event* waits,
                             cl_event* event) {
    Ref<Queue> queue = find<Queue>(queue_handle);
    Ref<Memory> from = find_buffer(*queue->context, from_handle);
    Ref<Memory> to = find_buffer(*queue->context, to_handle);
    Copy copy{.extent = read_region(region)};
    copy.from = Rectangle{from_origin, from_row, from_slice}.within({from->storage}, copy.extent);
    copy.to = Rectangle{to_origin, to_row, to_slice}.within({to->storage}, copy.extent);
    if (from == to && copy.from.row_pitch != copy.to.row_pitch &&
        copy.from.slice_pitch != copy.to.slice_pitch)
        fail(CL_INVALID_VALUE, "a copy within one buffer has two sets of pitches");
    require_apart(copy);
    enqueue(*queue, CL_COMMAND_COPY_BUFFER_RECT, std::move(copy), {count, waits, event});
}

SmallVector<std::byte, ALIGNMENT> read_pattern(const void* pattern, size_t pattern_size,
                                               uint64_t start, uint64_t size) {
    require(pattern, "pattern");
    if (!std::has_single_bit(pattern_size) || pattern_size > ALIGNMENT)
        fail(CL_INVALID_VALUE, "pattern_size is {}, not a power of two up to 128", pattern_size);
    if (start % pattern_size || size % pattern_size)
        fail(CL_INVALID_VALUE, "the start and the size must be multiples of pattern_size {}",
             pattern_size);
    return SmallVector<std::byte, ALIGNMENT>(
        Bytes(static_cast<const std::byte*>(pattern), pattern_size));
}

void clEnqueueFillBuffer(cl_command_queue queue_handle, cl_mem handle, const void* pattern,
                         size_t pattern_size, size_t offset, size_t size, cl_uint count,
                         const cl_event* waits, cl_event* event) {
    Ref<Queue> queue = find<Queue>(queue_handle);
    Ref<Memory> buffer = find_buffer(*queue->context, handle);
    check_bounds(*buffer, offset, size);
    auto bytes = read_pattern(pattern, pattern_size, offset, size);
    Fill fill{{buffer->storage, offset}, std::move(bytes), {size, 1, 1}};
    enqueue(*queue, CL_COMMAND_FILL_BUFFER, std::move(fill), {count, waits, event});
}

void check_map_flags(cl_bitfield flags) {
    require_flags(flags, CL_MAP_READ | WRITING, "map_flags");
    if (flags > CL_MAP_WRITE_INVALIDATE_REGION)
        fail(CL_INVALID_VALUE, "CL_MAP_WRITE_INVALIDATE_REGION cannot go with other map_flags");
}

void* map_part(Queue& queue, cl_command_type type, Memory& memory, Memory::Map map,
               EventArguments events, bool is_blocking) {
    check_map_flags(map.flags);
    if (map.flags & CL_MAP_READ) refuse_host(memory, NO_READING);
    if (map.flags & WRITING) refuse_host(memory, NO_WRITING);
    enqueue(queue, type, Share{type, map.flags, {map.part}}, events, is_blocking);
    void* address = map.part->address;
    memory.add_map(std::move(map));
    return address;
}

void* clEnqueueMapBuffer(cl_command_queue queue_handle, cl_mem handle, cl_bool blocking,
                         cl_bitfield flags, size_t offset, size_t size, cl_uint count,
                         const cl_event* waits, cl_event* event) {
    Ref<Queue> queue = find<Queue>(queue_handle);
    Ref<Memory> buffer = find_buffer(*queue->context, handle);
    if (!size) fail(CL_INVALID_VALUE, "size is 0");
    check_bounds(*buffer, offset, size);
    return map_part(*queue, CL_COMMAND_MAP_BUFFER, *buffer,
                    {buffer->storage->part(offset, size, buffer->flags), flags},
                    {count, waits, event}, blocking);
}

void clEnqueueUnmapMemObject(cl_command_queue queue_handle, cl_mem handle, void* pointer,
                             cl_uint count, const cl_event* waits, cl_event* event) {
    constexpr cl_command_type TYPE = CL_COMMAND_UNMAP_MEM_OBJECT;
    Ref<Queue> queue = find<Queue>(queue_handle);
    Ref<Memory> memory = find<Memory>(handle);
    queue->context->require_own(memory->context, "memory object");
    auto completions =
        read_waits(*queue, {count, waits, event});  // Its failure must leave the map.
    std::optional<Memory::Map> map = memory->take_map(pointer);
    if (!map) fail(CL_INVALID_VALUE, "{} is not a map of the memory object", pointer);
    submit(*queue, TYPE, Share{TYPE, map->flags, {map->part}}, completions, event);
}

void check_migration_flags(cl_bitfield flags) {
    require_flags(flags, CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
                  "flags");
}

void clEnqueueMigrateMemObjects(cl_command_queue queue_handle, cl_uint memory_count,
                                const cl_mem* handles, cl_bitfield flags, cl_uint count,
                                const cl_event* waits, cl_event* event) {
    Ref<Queue> queue = find<Queue>(queue_handle);
    Share share{CL_COMMAND_MIGRATE_MEM_OBJECTS, flags};
    for (const Ref<Memory>& memory : read_objects<Memory>(memory_count, handles, "mem_objects")) {
        queue->context->require_own(memory->context, "memory object");
        share.parts.push_back(memory->storage);
    }
    check_migration_flags(flags);
    enqueue(*queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, std::move(share), {count, waits, event});
}

}  // namespace weftcl::api
