// Launches in a command buffer, and their updates: cl_khr_command_buffer_mutable_dispatch.
#include "api/answer.h"
#include "api/command_buffers.h"
#include "core/ranges.h"

namespace weftcl::api {
namespace {

/// cl_mutable_dispatch_arg_khr, and cl_mutable_dispatch_exec_info_khr.
struct KernelSetting {
    cl_uint index_or_name;
    size_t size;
    const void* value;
};

/// cl_mutable_dispatch_config_khr.
struct DispatchConfig {
    cl_mutable_command_khr command;
    cl_uint argument_count, pointer_count, info_count, dimensions;
    const KernelSetting *arguments, *pointers, *infos;
    const size_t *offset, *global_size, *local_size;
};

void check_updatable(const DispatchConfig& config, const MutableLaunch& launch) {
    std::pair<bool, cl_bitfield> changes[] = {
        {config.offset, CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR},
        {config.global_size, CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR},
        {config.local_size, CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR},
        {config.argument_count || config.pointer_count, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR},
        {config.info_count, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR},
    };
    for (auto [is_changed, field] : changes)
        if (is_changed && !(launch.updatable & field))
            fail(CL_INVALID_OPERATION, "the launch was recorded without {}",
                 name_of(names::MutableField, int64_t(field)));
}

void resize(Range& range, const DispatchConfig& config) {
    if (config.dimensions && config.dimensions != range.dimensions)
        fail(CL_INVALID_OPERATION, "work_dim is {}, but the launch was recorded with {}",
             config.dimensions, range.dimensions);
    if (config.offset) std::copy_n(config.offset, range.dimensions, range.offset.begin());
    if (config.global_size)
        std::copy_n(config.global_size, range.dimensions, range.global_size.begin());
    if (!config.local_size) return;
    range.local_size = {1, 1, 1};
    std::copy_n(config.local_size, range.dimensions, range.local_size.begin());
    if (!range.has_local_size()) fail(CL_INVALID_WORK_GROUP_SIZE, "local_work_size has a 0");
}

void set_arguments(cl_kernel kernel, const DispatchConfig& config) {
    for (auto [index, size, value] : read_list(config.argument_count, config.arguments, "arg_list"))
        clSetKernelArg(kernel, index, size, value);
    for (auto [index, _, value] : read_list(config.pointer_count, config.pointers, "arg_svm_list"))
        clSetKernelArgSVMPointer(kernel, index, value);
    for (auto [name, size, value] : read_list(config.info_count, config.infos, "exec_info_list"))
        clSetKernelExecInfo(kernel, name, size, value);
}

CommandBuffer::Update read_update(const CommandBuffer& buffer, cl_uint type, const void* given) {
    if (type != CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR)
        fail(CL_INVALID_VALUE, "{} in config_types is no type of update", type);
    require(given, "an entry of configs");
    const auto& config = *static_cast<const DispatchConfig*>(given);
    Ref<MutableLaunch> launch = find<MutableLaunch>(config.command);
    if (launch->buffer.lock() != &buffer)
        fail(CL_INVALID_MUTABLE_COMMAND_KHR, "the command belongs to another command buffer");
    check_updatable(config, *launch);
    return {launch, [&config](Kernel& kernel, Range& range) {
                resize(range, config);
                set_arguments(handle_of(&kernel), config);
            }};
}

Answer mutable_command_info(const MutableLaunch& launch, cl_uint name) {
    Ref<CommandBuffer> buffer = launch.buffer.lock();
    if (!buffer) fail(CL_INVALID_MUTABLE_COMMAND_KHR, "the command's buffer has been released");
    Range range = buffer->range_of(launch);
    auto as_sizes = [&](const Size& sizes) {
        return as_words(std::span(sizes).first(range.dimensions));
    };
    switch (name) {
        case CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR: return as_handle(buffer->queue);
        case CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR: return as_handle(buffer);
        case CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR: return as_uint(CL_COMMAND_NDRANGE_KERNEL);
        case CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR: return as_words(launch.properties);
        case CL_MUTABLE_DISPATCH_KERNEL_KHR: return as_handle(launch.kernel);
        case CL_MUTABLE_DISPATCH_DIMENSIONS_KHR: return as_uint(range.dimensions);
        case CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR: return as_sizes(range.offset);
        case CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR: return as_sizes(range.global_size);
        case CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR: return as_sizes(range.local_size);
        default: refuse_query(names::MutableCommandInfo, name);
    }
}

}  // namespace

void clCommandNDRangeKernelKHR(cl_command_buffer_khr buffer_handle, cl_command_queue queue,
                               const cl_properties* list, cl_kernel kernel_handle,
                               cl_uint dimensions, const size_t* offset, const size_t* global_size,
                               const size_t* local_size, cl_uint count, const cl_uint* wait_list,
                               cl_uint* sync_point, void* mutable_handle) {
    Ref<CommandBuffer> buffer = find_recording(buffer_handle, queue);
    Ref<Kernel> kernel = find<Kernel>(kernel_handle);
    buffer->context->require_own(kernel->context, "kernel");
    Properties properties = read_properties(
        list, {CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_ASSERTS_KHR},
        CL_INVALID_VALUE);
    cl_bitfield updatable = property(properties, CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR)
                                .value_or(MutableLaunch::FIELDS);
    require_flags(updatable, MutableLaunch::FIELDS, "CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR");
    bool keeps_group_count =
        asserts_group_count(properties, CL_MUTABLE_DISPATCH_ASSERTS_KHR) ||
        asserts_group_count(buffer->properties, CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR);
    if (keeps_group_count && !local_size)
        fail(CL_INVALID_VALUE, "an assertion about work-groups needs local_work_size");
    auto waits = read_sync_points(count, wait_list);

    cl_uint point = 0;
    if (mutable_handle) {
        const Device& device = *buffer->queue->device;
        Range range = read_range(dimensions, offset, global_size, local_size,
                                 kernel->on(device).description(), *device.processor);
        range.local_size = {0, 0, 0};
        resize(range, {.local_size = local_size});
        if (!(updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR)) kernel->require_arguments();
        auto launch = create<MutableLaunch>(*buffer, kernel, properties, updatable, range);
        point = buffer->record(waits, launch);
        store(mutable_handle, handle_of(launch.get()));
    } else {
        point = buffer->record(waits, [&](cl_command_queue recorder) {
            clEnqueueNDRangeKernel(recorder, kernel_handle, dimensions, offset, global_size,
                                   local_size, 0, nullptr, nullptr);
        });
    }
    if (sync_point) *sync_point = point;
}

void clUpdateMutableCommandsKHR(cl_command_buffer_khr handle, cl_uint count,
                                const cl_uint* type_list, const void** config_list) {
    Ref<CommandBuffer> buffer = find<CommandBuffer>(handle);
    cl_bitfield flags = property(buffer->properties, CL_COMMAND_BUFFER_FLAGS_KHR).value_or(0);
    if (!(flags & CL_COMMAND_BUFFER_MUTABLE_KHR))
        fail(CL_INVALID_OPERATION, "the command buffer lacks CL_COMMAND_BUFFER_MUTABLE_KHR");
    auto types = read_list(count, type_list, "config_types");
    auto configs = read_list(count, config_list, "configs");
    std::vector<CommandBuffer::Update> updates;
    for (size_t i = 0; i < count; i++)
        updates.push_back(read_update(*buffer, types[i], configs[i]));
    buffer->update(updates);
}

void clGetMutableCommandInfoKHR(cl_mutable_command_khr handle, cl_uint name, size_t room,
                                void* value, size_t* size) {
    mutable_command_info(*find<MutableLaunch>(handle), name).deliver(room, value, size);
}

}  // namespace weftcl::api
