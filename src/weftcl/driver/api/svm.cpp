// Shared virtual memory.
#include "api/svm.h"

#include "api/buffers.h"
#include "api/regions.h"
#include "core/limits.h"
#include "devices/host/lost_writes.h"

namespace weftcl::api {

Ref<Queue> find_svm_queue(cl_command_queue handle) {
    Ref<Queue> queue = find<Queue>(handle);
    if (!queue->device->facts().svm_capabilities)
        fail(CL_INVALID_OPERATION, "{} has no SVM", queue->device->name());
    return queue;
}

Place place_of(const Queue& queue, const void* pointer, uint64_t size, const char* name) {
    require(pointer, name);
    Place place = Place::at(pointer);
    place.storage = queue.context->shared.find(pointer);
    if (place.storage) place.start -= reinterpret_cast<uintptr_t>(place.storage->address);
    if (saturating_add(place.start, size) >
        (place.storage ? place.storage->size : limits::ADDRESS_LIMIT))
        fail(CL_INVALID_VALUE, "{} bytes at {} reach past its allocation", size, name);
    return place;
}

Ref<Storage> allocate_shared(const Context& context, cl_mem_flags flags, uint64_t size,
                             uint64_t alignment) {
    constexpr uint64_t MAX_ALIGNMENT = 1 << 21;
    if (std::popcount(alignment) > 1 || alignment > MAX_ALIGNMENT)
        fail(CL_INVALID_VALUE, "alignment is {}, not a power of two up to {}", alignment,
             MAX_ALIGNMENT);
    alignment = std::max<uint64_t>(alignment, ALIGNMENT);
    Processor* allocator = nullptr;
    for (const Ref<Device>& device : context.devices)
        if (device->facts().svm_capabilities) allocator = device->processor.get();
    Ref<Storage> whole = allocator->allocate_shared(size + alignment - ALIGNMENT, flags);
    whole->padding = whole->size - size;
    uint64_t gap = -reinterpret_cast<uintptr_t>(whole->address) % alignment;
    return whole->part(gap, size, flags);
}

void copy_pointers(Queue& queue, cl_command_type type, void* to, const void* from, size_t size,
                   EventArguments events, bool is_blocking) {
    Copy copy{
        place_of(queue, to, size, "dst_ptr"), place_of(queue, from, size, "src_ptr"), {size, 1, 1}};
    require_apart(copy);
    enqueue(queue, type, std::move(copy), events, is_blocking);
}

void fill_pointer(Queue& queue, cl_command_type type, void* pointer, const void* pattern,
                  size_t pattern_size, size_t size, EventArguments events) {
    Fill fill{place_of(queue, pointer, size, "the pointer"),
              read_pattern(pattern, pattern_size, reinterpret_cast<uintptr_t>(pointer), size),
              {size, 1, 1}};
    enqueue(queue, type, std::move(fill), events);
}

void* clSVMAlloc(cl_context handle, cl_bitfield flags, size_t size, cl_uint alignment) {
    constexpr cl_bitfield SHARING = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    Ref<Context> context = find<Context>(handle);
    require_flags(flags, KERNEL_ACCESS | SHARING, "flags");
    context->require_svm();
    if (std::popcount(flags & KERNEL_ACCESS) > 1 || (flags & SHARING) == CL_MEM_SVM_ATOMICS)
        fail(CL_INVALID_VALUE, "the flags {} do not go together", Hex{flags});
    if (!size || size > context->max_allocation_bytes)
        fail(CL_INVALID_VALUE, "size is {}, not from 1 to {}", size, context->max_allocation_bytes);
    Ref<Storage> storage = allocate_shared(*context, flags, size, alignment);
    context->shared.add(storage);
    return storage->address;
}

void clSVMFree(cl_context handle, void* pointer) {
    Ref<Context> context = find<Context>(handle);
    if (pointer && !context->shared.remove(pointer))
        fail(CL_INVALID_VALUE, "{} is not an SVM allocation of the context", pointer);
}

void clEnqueueSVMFree(cl_command_queue handle, cl_uint pointer_count, void** array,
                      SvmFree function, void* user_data, cl_uint count, const cl_event* waits,
                      cl_event* event) {
    Ref<Queue> queue = find_svm_queue(handle);
    std::span<void*> given = read_list(pointer_count, array, "svm_pointers");
    auto free_all = [=, pointers = std::vector(given.begin(), given.end())](cl_int status) mutable {
        if (status) return status;
        if (function)
            call_program(function, handle, pointer_count, pointers.data(), user_data);
        else
            for (void* pointer : pointers) queue->context->shared.remove(pointer);
        return CL_COMPLETE;
    };
    enqueue(*queue, CL_COMMAND_SVM_FREE, Call{free_all}, {count, waits, event});
}

void clEnqueueSVMMemcpy(cl_command_queue handle, cl_bool blocking, void* to, const void* from,
                        size_t size, cl_uint count, const cl_event* waits, cl_event* event) {
    copy_pointers(*find_svm_queue(handle), CL_COMMAND_SVM_MEMCPY, to, from, size,
                  {count, waits, event}, blocking);
}

void clEnqueueSVMMemFill(cl_command_queue handle, void* pointer, const void* pattern,
                         size_t pattern_size, size_t size, cl_uint count, const cl_event* waits,
                         cl_event* event) {
    fill_pointer(*find_svm_queue(handle), CL_COMMAND_SVM_MEMFILL, pointer, pattern, pattern_size,
                 size, {count, waits, event});
}

// The host and the devices see the same bytes, so the next three only keep their place in the
// queue.

void clEnqueueSVMMap(cl_command_queue handle, cl_bool blocking, cl_bitfield flags, void* pointer,
                     size_t size, cl_uint count, const cl_event* waits, cl_event* event) {
    Ref<Queue> queue = find_svm_queue(handle);
    Place place = place_of(*queue, pointer, size, "svm_ptr");
    if (!size) fail(CL_INVALID_VALUE, "size is 0");
    check_map_flags(flags);
    if (place.storage) host::refuse_lost_map(*place.storage, size, flags);
    enqueue(*queue, CL_COMMAND_SVM_MAP, Share{CL_COMMAND_SVM_MAP, flags}, {count, waits, event},
            blocking);
}

void clEnqueueSVMUnmap(cl_command_queue handle, void* pointer, cl_uint count, const cl_event* waits,
                       cl_event* event) {
    Ref<Queue> queue = find_svm_queue(handle);
    require(pointer, "svm_ptr");
    enqueue(*queue, CL_COMMAND_SVM_UNMAP, Share{CL_COMMAND_SVM_UNMAP}, {count, waits, event});
}

void clEnqueueSVMMigrateMem(cl_command_queue handle, cl_uint pointer_count, const void** array,
                            const size_t* sizes, cl_bitfield flags, cl_uint count,
                            const cl_event* waits, cl_event* event) {
    Ref<Queue> queue = find_svm_queue(handle);
    require(array, "svm_pointers");
    std::span<const void*> pointers = read_list(pointer_count, array, "svm_pointers");
    for (size_t i = 0; i < pointers.size(); i++) {
        Place place =
            place_of(*queue, pointers[i], sizes ? sizes[i] : 0, "an entry of svm_pointers");
        if (!place.storage && !queue->device->has_system_svm())
            fail(CL_INVALID_VALUE, "{} is in no SVM allocation", pointers[i]);
    }
    check_migration_flags(flags);
    enqueue(*queue, CL_COMMAND_SVM_MIGRATE_MEM, Share{CL_COMMAND_SVM_MIGRATE_MEM, flags},
            {count, waits, event});
}

}  // namespace weftcl::api
