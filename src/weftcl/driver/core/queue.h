// Command queues and events.
#pragma once

#include "core/context.h"

namespace weftcl {

class Queue final : public InContext {
public:
    using Handle = cl_command_queue;
    static constexpr ObjectKind KIND{3, "command queue", CL_INVALID_COMMAND_QUEUE};

    Queue(Ref<Context> context, Ref<Device> device, cl_bitfield flags, Properties properties = {});
    /// Like `model`, with its commands going elsewhere.
    Queue(const Queue& model, Ref<Stream> stream)
        : InContext(model.context), device(model.device), flags(0), stream(std::move(stream)) {}
    ~Queue() override { context->streams.remove(stream); }

    bool is_timed() const { return flags & CL_QUEUE_PROFILING_ENABLE; }
    /// After a wait: programs expect the callbacks of what they waited for to have run.
    void await_callbacks() const;

    const Ref<Device> device;
    const cl_bitfield flags;
    const Properties properties;
    const Ref<Stream> stream;
    /// Those of its events that have not run yet.
    std::atomic<size_t> callbacks_owed{0};
};

class Event final : public InContext {
public:
    using Handle = cl_event;
    static constexpr ObjectKind KIND{4, "event", CL_INVALID_EVENT};

    Event(Ref<Queue> queue, cl_command_type type, Ref<Completion> completion)
        : InContext(queue->context),
          queue(std::move(queue)),
          type(type),
          completion(std::move(completion)) {}
    /// A user event.
    explicit Event(Ref<Context> context);

    void add_callback(cl_int status, EventNotify notify, void* user_data);

    /// Null for a user event.
    const Ref<Queue> queue;
    const cl_command_type type;
    const Ref<Completion> completion;
};

}  // namespace weftcl
