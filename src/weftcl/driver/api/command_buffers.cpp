// cl_khr_command_buffer. A recording function is its clEnqueue function on a queue that records.
#include "api/command_buffers.h"

#include "api/answer.h"
#include "api/enqueue.h"

namespace weftcl::api {
namespace {

/// The parameters that every recording function has.
struct Recorded {
    cl_command_buffer_khr buffer;
    cl_command_queue queue;
    const cl_properties* properties;
    cl_uint wait_count;
    const cl_uint* wait_list;
    cl_uint* sync_point;
    void* mutable_handle;
};

void record_with(const Recorded& given, const std::function<void(cl_command_queue)>& enqueue) {
    Ref<CommandBuffer> buffer = find_recording(given.buffer, given.queue);
    read_properties(given.properties, {}, CL_INVALID_VALUE);
    if (given.mutable_handle)
        fail(CL_INVALID_VALUE, "mutable_handle must be NULL: only launches can be changed");
    cl_uint point = buffer->record(read_sync_points(given.wait_count, given.wait_list), enqueue);
    if (given.sync_point) *given.sync_point = point;
}

template <class Enqueue, class... Arguments>
void record(const Recorded& given, Enqueue enqueue, Arguments... arguments) {
    record_with(given,
                [&](cl_command_queue queue) { enqueue(queue, arguments..., 0, nullptr, nullptr); });
}

Answer command_buffer_info(CommandBuffer& buffer, cl_uint name) {
    switch (name) {
        case CL_COMMAND_BUFFER_QUEUES_KHR: return as_handle(buffer.queue);
        case CL_COMMAND_BUFFER_NUM_QUEUES_KHR: return as_uint(1);
        case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR: return as_uint(buffer.reference_count());
        case CL_COMMAND_BUFFER_STATE_KHR: return as_uint(buffer.state());
        case CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR: return as_words(buffer.properties);
        case CL_COMMAND_BUFFER_CONTEXT_KHR: return as_handle(buffer.context);
        default: refuse_query(names::CommandBufferInfo, name);
    }
}

}  // namespace

Ref<CommandBuffer> find_recording(cl_command_buffer_khr handle, cl_command_queue queue) {
    Ref<CommandBuffer> buffer = find<CommandBuffer>(handle);
    if (queue)
        fail(CL_INVALID_COMMAND_QUEUE,
             "command_queue must be NULL: a command buffer has one queue");
    return buffer;
}

std::span<const cl_uint> read_sync_points(cl_uint count, const cl_uint* list) {
    return read_list(count, list, "sync_point_wait_list", CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
}

bool asserts_group_count(const Properties& properties, cl_properties name) {
    cl_bitfield asserts = property(properties, name).value_or(0);
    require_flags(asserts, CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR,
                  "the assertion");
    return asserts;
}

cl_command_buffer_khr clCreateCommandBufferKHR(cl_uint count, const cl_command_queue* handles,
                                               const cl_properties* list) {
    if (count != 1) fail(CL_INVALID_VALUE, "num_queues is {}, and must be 1", count);
    Ref<Queue> queue = read_objects<Queue>(count, handles, "queues")[0];
    Properties properties = read_properties(
        list, {CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR},
        CL_INVALID_VALUE);
    cl_bitfield flags = property(properties, CL_COMMAND_BUFFER_FLAGS_KHR).value_or(0);
    require_flags(flags, CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR,
                  "CL_COMMAND_BUFFER_FLAGS_KHR");
    asserts_group_count(properties, CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR);
    return hand_out(create<CommandBuffer>(queue, properties));
}

void clRetainCommandBufferKHR(cl_command_buffer_khr handle) { retain<CommandBuffer>(handle); }
void clReleaseCommandBufferKHR(cl_command_buffer_khr handle) { release<CommandBuffer>(handle); }

void clFinalizeCommandBufferKHR(cl_command_buffer_khr handle) {
    find<CommandBuffer>(handle)->finalize();
}

void clGetCommandBufferInfoKHR(cl_command_buffer_khr handle, cl_uint name, size_t room, void* value,
                               size_t* size) {
    command_buffer_info(*find<CommandBuffer>(handle), name).deliver(room, value, size);
}

void clEnqueueCommandBufferKHR(cl_uint queue_count, cl_command_queue* queue_list,
                               cl_command_buffer_khr handle, cl_uint count,
                               const cl_event* wait_list, cl_event* event) {
    Ref<CommandBuffer> buffer = find<CommandBuffer>(handle);
    auto queues = read_list(queue_count, queue_list, "queues");
    if (queues.size() > 1) fail(CL_INVALID_VALUE, "num_queues is {}, not 0 or 1", queue_count);
    Ref<Queue> queue = queues.empty() ? buffer->queue : find<Queue>(queues[0]);
    buffer->context->require_own(queue->context, "queue");
    if (queue->device != buffer->queue->device)
        fail(CL_INVALID_DEVICE, "the command buffer was recorded for another device");
    Ref<Completion> completion = buffer->replay(*queue, read_waits(*queue, {count, wait_list}),
                                                event ? Interest::EVENT : Interest::NONE);
    if (event) *event = hand_out(create<Event>(queue, CL_COMMAND_COMMAND_BUFFER_KHR, completion));
}

void clCommandBarrierWithWaitListKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                     const cl_properties* properties, cl_uint count,
                                     const cl_uint* waits, cl_uint* sync_point, void* handle) {
    record_with({buffer, queue, properties, count, waits, sync_point, handle},
                [](cl_command_queue) {});
}

void clCommandCopyBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                            const cl_properties* properties, cl_mem from, cl_mem to,
                            size_t from_offset, size_t to_offset, size_t size, cl_uint count,
                            const cl_uint* waits, cl_uint* sync_point, void* handle) {
    record({buffer, queue, properties, count, waits, sync_point, handle}, clEnqueueCopyBuffer, from,
           to, from_offset, to_offset, size);
}

void clCommandCopyBufferRectKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                const cl_properties* properties, cl_mem from, cl_mem to,
                                const size_t* from_origin, const size_t* to_origin,
                                const size_t* region, size_t from_row_pitch,
                                size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch,
                                cl_uint count, const cl_uint* waits, cl_uint* sync_point,
                                void* handle) {
    record({buffer, queue, properties, count, waits, sync_point, handle}, clEnqueueCopyBufferRect,
           from, to, from_origin, to_origin, region, from_row_pitch, from_slice_pitch, to_row_pitch,
           to_slice_pitch);
}

void clCommandCopyBufferToImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                   const cl_properties* properties, cl_mem from, cl_mem to,
                                   size_t offset, const size_t* origin, const size_t* region,
                                   cl_uint count, const cl_uint* waits, cl_uint* sync_point,
                                   void* handle) {
    record({buffer, queue, properties, count, waits, sync_point, handle},
           clEnqueueCopyBufferToImage, from, to, offset, origin, region);
}

void clCommandCopyImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                           const cl_properties* properties, cl_mem from, cl_mem to,
                           const size_t* from_origin, const size_t* to_origin, const size_t* region,
                           cl_uint count, const cl_uint* waits, cl_uint* sync_point, void* handle) {
    record({buffer, queue, properties, count, waits, sync_point, handle}, clEnqueueCopyImage, from,
           to, from_origin, to_origin, region);
}

void clCommandCopyImageToBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                                   const cl_properties* properties, cl_mem from, cl_mem to,
                                   const size_t* origin, const size_t* region, size_t offset,
                                   cl_uint count, const cl_uint* waits, cl_uint* sync_point,
                                   void* handle) {
    record({buffer, queue, properties, count, waits, sync_point, handle},
           clEnqueueCopyImageToBuffer, from, to, origin, region, offset);
}

void clCommandFillBufferKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                            const cl_properties* properties, cl_mem to, const void* pattern,
                            size_t pattern_size, size_t offset, size_t size, cl_uint count,
                            const cl_uint* waits, cl_uint* sync_point, void* handle) {
    record({buffer, queue, properties, count, waits, sync_point, handle}, clEnqueueFillBuffer, to,
           pattern, pattern_size, offset, size);
}

void clCommandFillImageKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                           const cl_properties* properties, cl_mem to, const void* color,
                           const size_t* origin, const size_t* region, cl_uint count,
                           const cl_uint* waits, cl_uint* sync_point, void* handle) {
    record({buffer, queue, properties, count, waits, sync_point, handle}, clEnqueueFillImage, to,
           color, origin, region);
}

void clCommandSVMMemcpyKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                           const cl_properties* properties, void* to, const void* from, size_t size,
                           cl_uint count, const cl_uint* waits, cl_uint* sync_point, void* handle) {
    record({buffer, queue, properties, count, waits, sync_point, handle}, clEnqueueSVMMemcpy,
           cl_bool(false), to, from, size);
}

void clCommandSVMMemFillKHR(cl_command_buffer_khr buffer, cl_command_queue queue,
                            const cl_properties* properties, void* to, const void* pattern,
                            size_t pattern_size, size_t size, cl_uint count, const cl_uint* waits,
                            cl_uint* sync_point, void* handle) {
    record({buffer, queue, properties, count, waits, sync_point, handle}, clEnqueueSVMMemFill, to,
           pattern, pattern_size, size);
}

}  // namespace weftcl::api
