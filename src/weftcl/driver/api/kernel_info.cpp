// Queries about kernels, their arguments, and their work-groups and sub-groups on a device.
#include "api/answer.h"
#include "api/kernels.h"

namespace weftcl::api {
namespace {

Answer kernel_info(const Kernel& kernel, cl_uint name) {
    switch (name) {
        case CL_KERNEL_FUNCTION_NAME: return as_string(kernel.name());
        case CL_KERNEL_NUM_ARGS: return as_uint(kernel.description().arguments.size());
        case CL_KERNEL_REFERENCE_COUNT: return as_uint(kernel.reference_count());
        case CL_KERNEL_CONTEXT: return as_handle(kernel.context);
        case CL_KERNEL_PROGRAM: return as_handle(kernel.program);
        case CL_KERNEL_ATTRIBUTES: return as_string(kernel.description().attributes);
        default: refuse_query(names::KernelInfo, name);
    }
}

cl_uint address_qualifier(protocol::ArgumentKind kind) {
    using enum protocol::ArgumentKind;
    if (kind == global || kind == image) return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    if (kind == constant) return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    return kind == local ? CL_KERNEL_ARG_ADDRESS_LOCAL : CL_KERNEL_ARG_ADDRESS_PRIVATE;
}

cl_uint access_qualifier(protocol::Access access) {
    using enum protocol::Access;
    if (access == read_only) return CL_KERNEL_ARG_ACCESS_READ_ONLY;
    if (access == write_only) return CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    return access == read_write ? CL_KERNEL_ARG_ACCESS_READ_WRITE : CL_KERNEL_ARG_ACCESS_NONE;
}

Answer argument_info(const protocol::Argument& argument, cl_uint name) {
    auto has = [&](const char* word) { return contains(argument.type_qualifiers, word); };
    switch (name) {
        case CL_KERNEL_ARG_NAME: return as_string(argument.name);
        case CL_KERNEL_ARG_TYPE_NAME: return as_string(argument.type_name);
        case CL_KERNEL_ARG_ADDRESS_QUALIFIER: return as_uint(address_qualifier(argument.kind));
        case CL_KERNEL_ARG_ACCESS_QUALIFIER: return as_uint(access_qualifier(argument.access));
        case CL_KERNEL_ARG_TYPE_QUALIFIER:
            return as_word(has("const") * CL_KERNEL_ARG_TYPE_CONST |
                           has("restrict") * CL_KERNEL_ARG_TYPE_RESTRICT |
                           has("volatile") * CL_KERNEL_ARG_TYPE_VOLATILE);
        default: refuse_query(names::ArgInfo, name);
    }
}

/// A kernel on the device that a query names.
struct Placed {
    Placed(cl_kernel handle, cl_device_id device_handle)
        : kernel(find<Kernel>(handle)),
          device(choose(*kernel->program, device_handle)),
          description(kernel->on(*device).description()) {}

    static Ref<Device> choose(const Program& program, cl_device_id handle) {
        if (!handle && program.devices.size() == 1) return program.devices[0];
        Ref<Device> device = find<Device>(handle);
        program.index_of(*device);
        return device;
    }

    uint64_t max_items() const { return device->processor->max_group_items(description); }
    uint64_t sub_group_size() const {
        return description.sub_group_size ? description.sub_group_size
                                          : device->facts().sub_group_size;
    }

    const Ref<Kernel> kernel;
    const Ref<Device> device;
    const protocol::Kernel& description;
};

Answer work_group_info(const Placed& on, cl_uint name) {
    switch (name) {
        case CL_KERNEL_WORK_GROUP_SIZE: return as_word(on.max_items());
        case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
            return as_words(on.description.required_local_size.value_or(Size{}));
        case CL_KERNEL_LOCAL_MEM_SIZE:
            return as_word(
                saturating_add(on.description.local_bytes,
                               on.kernel->with_arguments(std::mem_fn(&Arguments::local_bytes))));
        case CL_KERNEL_PRIVATE_MEM_SIZE: return as_word(on.description.private_bytes);
        case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return as_word(on.device->facts().lanes);
        case CL_KERNEL_SPILL_MEM_SIZE_INTEL: return as_word(0);  // Spills go to the stack.
        default: refuse_query(names::WorkGroupInfo, name);
    }
}

/// The product of 1 to `most` sizes.
uint64_t read_input(const void* input, size_t bytes, size_t most) {
    require(input, "input_value");
    if (bytes % sizeof(size_t) || bytes == 0 || bytes > most * sizeof(size_t))
        fail(CL_INVALID_VALUE, "input_value_size is {}, not that of 1 to {} size_t", bytes, most);
    Size sizes{1, 1, 1};
    std::memcpy(sizes.data(), input, bytes);
    return saturating_multiply(saturating_multiply(sizes[0], sizes[1]), sizes[2]);
}

/// Zeros if no local size gives that many sub-groups.
Size local_size_for(const Placed& on, uint64_t sub_groups) {
    uint64_t lanes = on.sub_group_size();
    Size size = on.description.required_local_size.value_or(
        Size{saturating_multiply(sub_groups, lanes), 1, 1});
    bool is_possible =
        volume(size) <= on.max_items() && divide_up(volume(size), lanes) == sub_groups;
    return sub_groups && is_possible ? size : Size{};
}

Answer sub_group_info(const Placed& on, cl_uint name, const void* input, size_t input_bytes,
                      size_t dimensions) {
    uint64_t lanes = on.sub_group_size();
    switch (name) {
        case CL_KERNEL_MAX_NUM_SUB_GROUPS: return as_word(divide_up(on.max_items(), lanes));
        case CL_KERNEL_COMPILE_NUM_SUB_GROUPS: return as_word(0);
        case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL: return as_word(on.description.sub_group_size);
        case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
            return as_word(std::min(lanes, read_input(input, input_bytes, 3)));
        case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
            return as_word(divide_up(read_input(input, input_bytes, 3), lanes));
        case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: {
            Size size = local_size_for(on, read_input(input, input_bytes, 1));
            return as_words(std::span(size).first(dimensions));
        }
        default: fail(CL_INVALID_VALUE, "param_name {} is not a sub-group query", Hex{name});
    }
}

}  // namespace

void clGetKernelInfo(cl_kernel handle, cl_uint name, size_t room, void* value, size_t* size) {
    kernel_info(*find<Kernel>(handle), name).deliver(room, value, size);
}

void clGetKernelArgInfo(cl_kernel handle, cl_uint index, cl_uint name, size_t room, void* value,
                        size_t* size) {
    argument_info(argument_of(*find<Kernel>(handle), index), name).deliver(room, value, size);
}

void clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_uint name, size_t room,
                              void* value, size_t* size) {
    work_group_info({kernel, device}, name).deliver(room, value, size);
}

void clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_uint name,
                             size_t input_bytes, const void* input, size_t room, void* value,
                             size_t* size) {
    size_t dimensions = value ? std::clamp<size_t>(room / sizeof(size_t), 1, 3) : 3;
    sub_group_info({kernel, device}, name, input, input_bytes, dimensions)
        .deliver(room, value, size);
}

void clGetKernelSubGroupInfoKHR(cl_kernel kernel, cl_device_id device, cl_uint name,
                                size_t input_bytes, const void* input, size_t room, void* value,
                                size_t* size) {
    clGetKernelSubGroupInfo(kernel, device, name, input_bytes, input, room, value, size);
}

}  // namespace weftcl::api
