// cl_intel_unified_shared_memory. Its three types of allocation are all fine-grained SVM.
#include "api/answer.h"
#include "api/svm.h"

namespace weftcl::api {
namespace {

cl_bitfield read_allocation_flags(const cl_properties* list) {
    constexpr cl_bitfield PLACEMENTS =
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    Properties properties = read_properties(list, {CL_MEM_ALLOC_FLAGS_INTEL}, CL_INVALID_PROPERTY);
    cl_bitfield flags = property(properties, CL_MEM_ALLOC_FLAGS_INTEL).value_or(0);
    if (flags & ~(PLACEMENTS | CL_MEM_ALLOC_WRITE_COMBINED_INTEL) ||
        (flags & PLACEMENTS) == PLACEMENTS)
        fail(CL_INVALID_PROPERTY, "the allocation flags {} do not go together", Hex{flags});
    return flags;
}

bool has_unified_memory(const Ref<Device>& device) {
    return contains(device->facts().features->extensions, "cl_intel_unified_shared_memory");
}

void* allocate_unified(cl_context handle, cl_uint type, cl_device_id device_handle,
                       const cl_properties* properties, size_t size, cl_uint alignment) {
    Ref<Context> context = find<Context>(handle);
    Devices users = context->devices;
    if (device_handle || type == CL_MEM_TYPE_DEVICE_INTEL) {
        users = {find<Device>(device_handle)};
        context->require_device(*users[0]);
    }
    if (std::ranges::none_of(users, has_unified_memory))
        fail(CL_INVALID_OPERATION, "{} has no unified shared memory", users[0]->name());
    cl_bitfield flags = read_allocation_flags(properties);
    if (!size || size > context->max_allocation_bytes)
        fail(CL_INVALID_BUFFER_SIZE, "size is {}, not from 1 to {}", size,
             context->max_allocation_bytes);
    Ref<Storage> storage = allocate_shared(
        *context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, size, alignment);
    context->shared.add(storage, {type, device_handle, flags});
    return storage->address;
}

/// The context forgets the allocation. Commands that use it still hold it.
Ref<Storage> take_unified(cl_context handle, void* pointer) {
    Ref<Context> context = find<Context>(handle);
    if (!pointer) return nullptr;
    auto [storage, kind] = context->shared.entry_at(pointer);
    if (kind.type == CL_MEM_TYPE_UNKNOWN_INTEL || !context->shared.remove(pointer))
        fail(CL_INVALID_VALUE, "{} is no unified allocation of the context", pointer);
    return storage;
}

Answer allocation_info(const SharedMemory::Entry& entry, cl_uint name) {
    bool is_known = entry.kind.type != CL_MEM_TYPE_UNKNOWN_INTEL;
    switch (name) {
        case CL_MEM_ALLOC_TYPE_INTEL: return as_uint(entry.kind.type);
        case CL_MEM_ALLOC_BASE_PTR_INTEL:
            return as_pointer(is_known ? entry.storage->address : nullptr);
        case CL_MEM_ALLOC_SIZE_INTEL: return as_word(is_known ? entry.storage->size : 0);
        case CL_MEM_ALLOC_DEVICE_INTEL: return as_pointer(entry.kind.device);
        case CL_MEM_ALLOC_FLAGS_INTEL: return as_word(entry.kind.flags);
        default: refuse_query(names::AllocationInfo, name);
    }
}

}  // namespace

void* clHostMemAllocINTEL(cl_context context, const cl_properties* properties, size_t size,
                          cl_uint alignment) {
    return allocate_unified(context, CL_MEM_TYPE_HOST_INTEL, nullptr, properties, size, alignment);
}

void* clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_properties* properties, size_t size, cl_uint alignment) {
    return allocate_unified(context, CL_MEM_TYPE_DEVICE_INTEL, device, properties, size, alignment);
}

void* clSharedMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_properties* properties, size_t size, cl_uint alignment) {
    return allocate_unified(context, CL_MEM_TYPE_SHARED_INTEL, device, properties, size, alignment);
}

void clMemFreeINTEL(cl_context context, void* pointer) { take_unified(context, pointer); }

/// The storage goes with the last command that names it, unless a command buffer, a buffer or the
/// parent's side of a fork holds it as well. So a long wait also ends once the queues have caught
/// up.
void clMemBlockingFreeINTEL(cl_context context, void* pointer) {
    constexpr uint64_t PATIENCE_NS = 2'000'000;
    struct Ending {
        Mutex mutex;
        Condition changed;
        bool has_come = false;
    };
    Ref<Storage> storage = take_unified(context, pointer);
    if (!storage) return;
    auto ending = std::make_shared<Ending>();
    storage->on_destruction = [ending] {
        Lock lock(ending->mutex);
        ending->has_come = true;
        ending->changed.notify_all();
    };
    storage = nullptr;
    auto comes = [&] {
        Lock lock(ending->mutex);
        if (!ending->has_come) ending->changed.wait(ending->mutex, PATIENCE_NS);
        return ending->has_come;
    };
    if (comes()) return;
    for (const Ref<Completion>& marker : find<Context>(context)->streams.mark_all())
        while (marker->status() > CL_COMPLETE)
            if (comes()) return;
}

void clGetMemAllocInfoINTEL(cl_context context, const void* pointer, cl_uint name, size_t room,
                            void* value, size_t* size) {
    allocation_info(find<Context>(context)->shared.entry_at(pointer), name)
        .deliver(room, value, size);
}

void clEnqueueMemFillINTEL(cl_command_queue queue, void* pointer, const void* pattern,
                           size_t pattern_size, size_t size, cl_uint count, const cl_event* waits,
                           cl_event* event) {
    fill_pointer(*find_svm_queue(queue), CL_COMMAND_MEMFILL_INTEL, pointer, pattern, pattern_size,
                 size, {count, waits, event});
}

void clEnqueueMemsetINTEL(cl_command_queue queue, void* pointer, cl_int value, size_t size,
                          cl_uint count, const cl_event* waits, cl_event* event) {
    auto byte = static_cast<uint8_t>(value);
    clEnqueueMemFillINTEL(queue, pointer, &byte, 1, size, count, waits, event);
}

void clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocking, void* to, const void* from,
                          size_t size, cl_uint count, const cl_event* waits, cl_event* event) {
    copy_pointers(*find_svm_queue(queue), CL_COMMAND_MEMCPY_INTEL, to, from, size,
                  {count, waits, event}, blocking);
}

// The host and the devices see the same bytes, so these two only keep their place in the queue.

void clEnqueueMigrateMemINTEL(cl_command_queue handle, const void* pointer, size_t size,
                              cl_bitfield flags, cl_uint count, const cl_event* waits,
                              cl_event* event) {
    Ref<Queue> queue = find_svm_queue(handle);
    place_of(*queue, pointer, size, "ptr");
    check_migration_flags(flags);
    enqueue(*queue, CL_COMMAND_MIGRATEMEM_INTEL, Share{CL_COMMAND_SVM_MIGRATE_MEM, flags},
            {count, waits, event});
}

void clEnqueueMemAdviseINTEL(cl_command_queue handle, const void* pointer, size_t size,
                             cl_uint advice, cl_uint count, const cl_event* waits,
                             cl_event* event) {
    Ref<Queue> queue = find_svm_queue(handle);
    place_of(*queue, pointer, size, "ptr");
    if (advice) fail(CL_INVALID_VALUE, "advice is {}, and the extension defines none", advice);
    enqueue(*queue, CL_COMMAND_MEMADVISE_INTEL, Share{CL_COMMAND_SVM_MIGRATE_MEM},
            {count, waits, event});
}

}  // namespace weftcl::api
