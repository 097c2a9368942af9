// Launching kernels.
#include "api/buffers.h"
#include "api/enqueue.h"
#include "core/binding.h"
#include "core/ranges.h"

namespace weftcl::api {
namespace {

void launch(cl_command_type type, cl_command_queue queue_handle, cl_kernel handle,
            cl_uint dimensions, const size_t* offset, const size_t* global_size,
            const size_t* local_size, EventArguments events) {
    Ref<Queue> queue = find<Queue>(queue_handle);
    Ref<Kernel> kernel = find<Kernel>(handle);
    queue->context->require_own(kernel->context, "kernel");
    auto waits = read_waits(*queue, events);
    const Kernel::OnDevice& on = kernel->on(*queue->device);
    Processor& processor = *queue->device->processor;
    Range range =
        read_range(dimensions, offset, global_size, local_size, on.description(), processor);
    submit(*queue, type, launch_command(*kernel, on, processor, range), waits, events.event);
}

}  // namespace

void clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                            const size_t* offset, const size_t* global_size,
                            const size_t* local_size, cl_uint count, const cl_event* waits,
                            cl_event* event) {
    launch(CL_COMMAND_NDRANGE_KERNEL, queue, kernel, dimensions, offset, global_size, local_size,
           {count, waits, event});
}

void clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* waits,
                   cl_event* event) {
    constexpr size_t ONE = 1;
    launch(CL_COMMAND_TASK, queue, kernel, 1, nullptr, &ONE, &ONE, {count, waits, event});
}

void clGetKernelSuggestedLocalWorkSize(cl_command_queue queue_handle, cl_kernel handle,
                                       cl_uint dimensions, const size_t* offset,
                                       const size_t* global_size, size_t* suggested) {
    Ref<Queue> queue = find<Queue>(queue_handle);
    Ref<Kernel> kernel = find<Kernel>(handle);
    queue->context->require_own(kernel->context, "kernel");
    const protocol::Kernel& description = kernel->on(*queue->device).description();
    Processor& processor = *queue->device->processor;
    kernel->require_arguments();
    Range range = read_range(dimensions, offset, global_size, nullptr, description, processor);
    if (!volume(range.global_size))
        fail(CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size is NULL, or has no work-items");
    require(suggested, "suggested_local_work_size");
    Size local =
        range.has_local_size() ? range.local_size : processor.choose_local_size(range.global_size);
    std::copy_n(local.begin(), dimensions, suggested);
}

void clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue queue, cl_kernel kernel,
                                          cl_uint dimensions, const size_t* offset,
                                          const size_t* global_size, size_t* suggested) {
    clGetKernelSuggestedLocalWorkSize(queue, kernel, dimensions, offset, global_size, suggested);
}

void clEnqueueNativeKernel(cl_command_queue handle, NativeFunction function, void* arguments,
                           size_t size, cl_uint buffer_count, const cl_mem* buffer_list,
                           const void** place_list, cl_uint count, const cl_event* waits,
                           cl_event* event) {
    Ref<Queue> queue = find<Queue>(handle);
    require(function, "user_func");
    if (!arguments != !size)
        fail(CL_INVALID_VALUE, "args is {}, but cb_args is {}", arguments, size);
    auto buffers = read_list(buffer_count, buffer_list, "mem_list");
    auto places = read_list(buffer_count, place_list, "args_mem_loc");
    if (!queue->device->processor->is_host())
        fail(CL_INVALID_OPERATION, "{} runs no native kernels", queue->device->name());
    NativeKernel kernel{function, std::vector<std::byte>(size)};
    if (size) std::memcpy(kernel.arguments.data(), arguments, size);
    for (size_t i = 0; i < buffers.size(); i++) {
        uintptr_t offset =
            reinterpret_cast<uintptr_t>(places[i]) - reinterpret_cast<uintptr_t>(arguments);
        if (saturating_add(offset, sizeof(void*)) > size)
            fail(CL_INVALID_VALUE, "an entry of args_mem_loc points outside args");
        if (buffers[i])
            kernel.storages.push_back(find_buffer(*queue->context, buffers[i])->storage);
        store(&kernel.arguments[offset], buffers[i] ? kernel.storages.back()->address : nullptr);
    }
    enqueue(*queue, CL_COMMAND_NATIVE_KERNEL, std::move(kernel), {count, waits, event});
}

}  // namespace weftcl::api
