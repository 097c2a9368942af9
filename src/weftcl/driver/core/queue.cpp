#include "core/queue.h"

#include "core/instruments.h"
#include "devices/cuda/gpus.h"
#include "devices/host/scheduler.h"
#include "support/settings.h"

namespace weftcl {
namespace {

Ref<Stream> open_stream(const Context& context, Processor& processor, cl_bitfield flags) {
    bool is_profiled = !settings().profile.empty();
    Ref<Stream> stream =
        processor.open_stream({.in_order = !(flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                               .timed = is_profiled || (flags & CL_QUEUE_PROFILING_ENABLE)});
    auto is_host = [](const Ref<Device>& device) { return device->processor->is_host(); };
    if (processor.is_host() && !std::ranges::all_of(context.devices, is_host))
        stream = cuda::beside_gpus(stream);
    if (!settings().check.empty()) stream = checking::wrap(stream);
    return is_profiled ? profiling::wrap(stream, processor) : stream;
}

}  // namespace

Queue::Queue(Ref<Context> context, Ref<Device> device, cl_bitfield flags, Properties properties)
    : InContext(std::move(context)),
      device(std::move(device)),
      flags(flags),
      properties(std::move(properties)),
      stream(open_stream(*this->context, *this->device->processor, flags)) {
    this->context->streams.add(stream);
}

void Queue::await_callbacks() const {
    if (callbacks_owed) host::await_callbacks([this] { return callbacks_owed == 0; });
}

Event::Event(Ref<Context> context)
    : InContext(std::move(context)), type(CL_COMMAND_USER), completion(host::manual_task()) {}

void Event::add_callback(cl_int status, EventNotify notify, void* user_data) {
    Ref<host::Task> task = completion->on_host();
    if (queue) queue->callbacks_owed++;
    task->watch(status, [event = Ref(this), notify, user_data](cl_int heard) {
        call_program(notify, handle_of(event.get()), heard, user_data);
        if (event->queue) event->queue->callbacks_owed--;
    });
}

}  // namespace weftcl
