// Buffers, sub-buffers, and what all memory objects share.
#include "api/buffers.h"

#include "api/answer.h"

namespace weftcl::api {
namespace {

constexpr cl_mem_flags HOST_ACCESS =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags FROM_HOST = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
constexpr cl_mem_flags HOST_POINTER = FROM_HOST | CL_MEM_ALLOC_HOST_PTR;
constexpr cl_mem_flags EXCLUSIVE[] = {KERNEL_ACCESS, HOST_ACCESS, FROM_HOST,
                                      CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR};

std::string names_of(cl_mem_flags flags) {
    std::string text;
    for (const Named& flag : names::MemFlag)
        if (flags & flag.value) text.append(text.empty() ? "" : " and ").append(flag.name);
    return text;
}

/// `narrowest` may stand in place of any flag of the group.
cl_mem_flags narrow(cl_mem_flags own, cl_mem_flags parents, cl_mem_flags narrowest) {
    if (own && own != parents && own != narrowest && parents && parents != CL_MEM_READ_WRITE)
        fail(CL_INVALID_VALUE, "flags has {}, but the parent buffer has {}", names_of(own),
             names_of(parents));
    return own ? own : parents;
}

Ref<Storage> borrow(Context& context, void* pointer, uint64_t size, cl_mem_flags flags) {
    Ref<Storage> shared = context.shared.find(pointer);
    if (shared &&
        size > uint64_t(shared->address + shared->size - static_cast<std::byte*>(pointer)))
        fail(CL_INVALID_BUFFER_SIZE,
             "size is {}, which reaches past the SVM allocation at host_ptr", size);
    return Storage::borrow(pointer, size, flags, shared);
}

Answer memory_info(Memory& memory, cl_uint name) {
    switch (name) {
        case CL_MEM_TYPE: return as_uint(memory.type);
        case CL_MEM_FLAGS: return as_word(memory.flags);
        case CL_MEM_SIZE: return as_word(memory.storage->size);
        case CL_MEM_HOST_PTR: return as_pointer(memory.host_address);
        case CL_MEM_MAP_COUNT: return as_uint(memory.map_count());
        case CL_MEM_REFERENCE_COUNT: return as_uint(memory.reference_count());
        case CL_MEM_CONTEXT: return as_handle(memory.context);
        case CL_MEM_ASSOCIATED_MEMOBJECT: return as_handle(memory.parent);
        case CL_MEM_OFFSET: return as_word(memory.layout ? 0 : memory.storage->offset);
        case CL_MEM_USES_SVM_POINTER:
            return as_bool(bool(memory.context->shared.find(memory.host_address)));
        case CL_MEM_PROPERTIES: return as_words(memory.properties);
        case CL_MEM_DEVICE_ADDRESS_EXT:
            if (!memory.storage->has_public_address)
                fail(CL_INVALID_OPERATION, "the buffer lacks CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT");
            return as_words(memory.device_addresses());
        default: refuse_query(names::MemInfo, name);
    }
}

}  // namespace

void check_memory_flags(cl_mem_flags flags, cl_mem_flags also_allowed) {
    require_flags(flags, KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER | also_allowed, "flags");
    for (cl_mem_flags group : EXCLUSIVE)
        if (flags & group && !std::has_single_bit(flags & group))
            fail(CL_INVALID_VALUE, "flags has both {}", names_of(flags & group));
}

void check_host_pointer(cl_mem_flags flags, const void* pointer) {
    if (pointer && !(flags & FROM_HOST))
        fail(CL_INVALID_HOST_PTR,
             "host_ptr is given without CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR");
    if (flags & FROM_HOST) require(pointer, "host_ptr", CL_INVALID_HOST_PTR);
}

cl_mem_flags inherit_flags(cl_mem_flags flags, const Memory& parent) {
    if (flags & HOST_POINTER)
        fail(CL_INVALID_VALUE, "{} can only come from the parent buffer",
             names_of(flags & HOST_POINTER));
    cl_mem_flags kernel_access = narrow(flags & KERNEL_ACCESS, parent.flags & KERNEL_ACCESS, 0);
    return kernel_access | (parent.flags & HOST_POINTER) |
           narrow(flags & HOST_ACCESS, parent.flags & HOST_ACCESS, CL_MEM_HOST_NO_ACCESS);
}

Ref<Memory> find_buffer(const Context& context, cl_mem handle) {
    Ref<Memory> buffer = find<Memory>(handle);
    if (buffer->layout) fail(CL_INVALID_MEM_OBJECT, "the memory object is an image, not a buffer");
    context.require_own(buffer->context, "buffer");
    return buffer;
}

void check_bounds(const Memory& buffer, uint64_t offset, uint64_t size) {
    if (saturating_add(offset, size) > buffer.storage->size)
        fail(CL_INVALID_VALUE, "{} bytes at offset {} reach past the buffer's {}", size, offset,
             buffer.storage->size);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* pointer) {
    return clCreateBufferWithProperties(context, nullptr, flags, size, pointer);
}

cl_mem clCreateBufferWithProperties(cl_context handle, const cl_properties* list,
                                    cl_mem_flags flags, size_t size, void* pointer) {
    Ref<Context> context = find<Context>(handle);
    MemoryDescription buffer{.flags = flags ? flags : CL_MEM_READ_WRITE,
                             .properties = read_properties(
                                 list, {CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT}, CL_INVALID_PROPERTY)};
    check_memory_flags(flags);
    if (!size || size > context->max_allocation_bytes)
        fail(CL_INVALID_BUFFER_SIZE, "size is {}, not from 1 to {}", size,
             context->max_allocation_bytes);
    check_host_pointer(flags, pointer);
    if (flags & CL_MEM_USE_HOST_PTR) {
        buffer.storage = borrow(*context, pointer, size, flags);
        buffer.host_address = buffer.storage->address;
    } else {
        buffer.storage = Storage::allocate(size, buffer.flags);
        if (pointer) context->copy_now({{buffer.storage}, Place::at(pointer), {size, 1, 1}});
    }
    Ref<Memory> memory = create<Memory>(std::move(context), std::move(buffer));
    if (property(memory->properties, CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT).value_or(false))
        memory->publish_addresses();
    return hand_out(memory);
}

cl_mem clCreateSubBuffer(cl_mem handle, cl_mem_flags flags, cl_uint create_type,
                         const void* region) {
    Ref<Memory> parent = find<Memory>(handle);
    if (parent->parent || parent->layout)
        fail(CL_INVALID_MEM_OBJECT, "the buffer is a sub-buffer or an image");
    check_memory_flags(flags);
    flags = inherit_flags(flags, *parent);
    if (create_type != CL_BUFFER_CREATE_TYPE_REGION)
        fail(CL_INVALID_VALUE, "buffer_create_type is {}, not CL_BUFFER_CREATE_TYPE_REGION",
             Hex{create_type});
    require(region, "buffer_create_info");
    auto [origin, size] = load<std::array<size_t, 2>>(region);
    if (!size) fail(CL_INVALID_BUFFER_SIZE, "the region's size is 0");
    check_bounds(*parent, origin, size);
    if (origin % ALIGNMENT)
        fail(CL_MISALIGNED_SUB_BUFFER_OFFSET, "the region's origin {} is not a multiple of {}",
             origin, ALIGNMENT);
    MemoryDescription part{
        .flags = flags,
        .storage = parent->storage->part(origin, size, flags),
        .host_address = parent->host_address ? parent->host_address + origin : nullptr,
        .parent = parent};
    return hand_out(create<Memory>(parent->context, std::move(part)));
}

void clRetainMemObject(cl_mem handle) { retain<Memory>(handle); }
void clReleaseMemObject(cl_mem handle) { release<Memory>(handle); }

void clSetMemObjectDestructorCallback(cl_mem handle, MemoryDestructor notify, void* user_data) {
    Ref<Memory> memory = find<Memory>(handle);
    require(notify, "pfn_notify");
    memory->destructors.add(notify, user_data);
}

void clGetMemObjectInfo(cl_mem handle, cl_uint name, size_t room, void* value, size_t* size) {
    memory_info(*find<Memory>(handle), name).deliver(room, value, size);
}

}  // namespace weftcl::api
