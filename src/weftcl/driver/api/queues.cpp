// Command queues, markers and barriers.
#include "api/answer.h"
#include "api/enqueue.h"

namespace weftcl::api {
namespace {

constexpr cl_bitfield ON_HOST = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
constexpr cl_bitfield ON_DEVICE = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
constexpr const char* NO_SIZE = "only a queue on the device has a CL_QUEUE_SIZE";

Answer queue_info(const Queue& queue, cl_uint name) {
    switch (name) {
        case CL_QUEUE_CONTEXT: return as_handle(queue.context);
        case CL_QUEUE_DEVICE: return as_handle(queue.device);
        case CL_QUEUE_REFERENCE_COUNT: return as_uint(queue.reference_count());
        case CL_QUEUE_PROPERTIES: return as_word(queue.flags);
        case CL_QUEUE_PROPERTIES_ARRAY: return as_words(queue.properties);
        case CL_QUEUE_DEVICE_DEFAULT: return as_pointer(nullptr);
        case CL_QUEUE_SIZE: fail(CL_INVALID_COMMAND_QUEUE, NO_SIZE);
        default: refuse_query(names::QueueInfo, name);
    }
}

}  // namespace

cl_command_queue clCreateCommandQueue(cl_context context_handle, cl_device_id device_handle,
                                      cl_bitfield flags) {
    Ref<Context> context = find<Context>(context_handle);
    Ref<Device> device = find<Device>(device_handle);
    context->require_device(*device);
    require_flags(flags, ON_HOST, "properties");
    return hand_out(create<Queue>(context, device, flags));
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context_handle,
                                                    cl_device_id device_handle,
                                                    const cl_properties* list) {
    Ref<Context> context = find<Context>(context_handle);
    Ref<Device> device = find<Device>(device_handle);
    context->require_device(*device);
    Properties properties =
        read_properties(list, {CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE}, CL_INVALID_VALUE);
    cl_bitfield flags = property(properties, CL_QUEUE_PROPERTIES).value_or(0);
    if (flags & CL_QUEUE_ON_DEVICE && flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) {
        require_flags(flags, ON_HOST | ON_DEVICE, "CL_QUEUE_PROPERTIES");
        fail(CL_INVALID_QUEUE_PROPERTIES, "queues on the device are not offered");
    }
    require_flags(flags, ON_HOST, "CL_QUEUE_PROPERTIES");
    if (property(properties, CL_QUEUE_SIZE)) fail(CL_INVALID_VALUE, NO_SIZE);
    return hand_out(create<Queue>(context, device, flags, properties));
}

void clRetainCommandQueue(cl_command_queue handle) { retain<Queue>(handle); }
void clReleaseCommandQueue(cl_command_queue handle) { release<Queue>(handle); }

void clGetCommandQueueInfo(cl_command_queue handle, cl_uint name, size_t room, void* value,
                           size_t* size) {
    queue_info(*find<Queue>(handle), name).deliver(room, value, size);
}

// Commands start as soon as they can.
void clFlush(cl_command_queue handle) { find<Queue>(handle); }

void clFinish(cl_command_queue handle) {
    Ref<Queue> queue = find<Queue>(handle);
    if (cl_int status = queue->stream->finish()) fail_wait(status, CL_OUT_OF_RESOURCES);
    queue->await_callbacks();
}

void clEnqueueMarkerWithWaitList(cl_command_queue handle, cl_uint count, const cl_event* waits,
                                 cl_event* event) {
    enqueue(*find<Queue>(handle), CL_COMMAND_MARKER, Marker{}, {count, waits, event});
}

void clEnqueueBarrierWithWaitList(cl_command_queue handle, cl_uint count, const cl_event* waits,
                                  cl_event* event) {
    enqueue(*find<Queue>(handle), CL_COMMAND_BARRIER, Marker{.is_barrier = true},
            {count, waits, event});
}

void clEnqueueMarker(cl_command_queue handle, cl_event* event) {
    find<Queue>(handle);
    require(event, "event");
    clEnqueueMarkerWithWaitList(handle, 0, nullptr, event);
}

void clEnqueueBarrier(cl_command_queue handle) {
    clEnqueueBarrierWithWaitList(handle, 0, nullptr, nullptr);
}

void clEnqueueWaitForEvents(cl_command_queue handle, cl_uint count, const cl_event* waits) {
    find<Queue>(handle);
    read_objects<Event>(count, waits, "event_list");
    clEnqueueBarrierWithWaitList(handle, count, waits, nullptr);
}

}  // namespace weftcl::api
