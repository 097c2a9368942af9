#include "api/enqueue.h"

namespace weftcl::api {

SmallVector<Ref<Completion>, 4> read_waits(const Queue& queue, EventArguments events) {
    SmallVector<Ref<Completion>, 4> waits;
    for (cl_event handle : read_list(events.wait_count, events.wait_list, "event_wait_list",
                                     CL_INVALID_EVENT_WAIT_LIST)) {
        Ref<Event> event = try_find<Event>(handle);
        if (!event)
            fail(CL_INVALID_EVENT_WAIT_LIST,
                 "{} in event_wait_list is no event, or one that has been released",
                 static_cast<const void*>(handle));
        queue.context->require_own(event->context, "event in event_wait_list");
        waits.push_back(event->completion);
    }
    return waits;
}

void submit(Queue& queue, cl_command_type type, Command&& command, Waits waits, cl_event* event,
            bool is_blocking) {
    Interest interest = event ? Interest::EVENT : Interest::NONE;
    if (is_blocking) interest = event ? Interest::BLOCKING_EVENT : Interest::BLOCKING;
    Ref<Completion> completion = queue.stream->submit(std::move(command), waits, interest);
    if (cl_int status = is_blocking && completion ? completion->wait() : CL_COMPLETE) {
        if (status == INTERRUPTED) abandon(type, *completion);
        fail_wait(status);
    }
    if (event) *event = hand_out(create<Event>(Ref(&queue), type, std::move(completion)));
}

void fail_wait(cl_int status, cl_int code) {
    switch (status) {
        case INTERRUPTED: fail(CL_OUT_OF_RESOURCES, "the wait was interrupted by Ctrl-C");
        case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
            fail(code, "an event that a command waited for failed");
        case CL_OUT_OF_RESOURCES:
            fail(code, "a kernel faulted, or got no code or memory to run in");
        case CL_INVALID_OPERATION:
            fail(code, "a command was abandoned after an interrupt or a fork");
        default: fail(code, "an event ended with status {}", status);
    }
}

void abandon(cl_command_type type, Completion& completion) {
    constexpr cl_command_type USING_HOST_MEMORY[] = {
        CL_COMMAND_READ_BUFFER,  CL_COMMAND_READ_BUFFER_RECT,  CL_COMMAND_READ_IMAGE,
        CL_COMMAND_WRITE_BUFFER, CL_COMMAND_WRITE_BUFFER_RECT, CL_COMMAND_WRITE_IMAGE,
        CL_COMMAND_SVM_MEMCPY,   CL_COMMAND_MEMCPY_INTEL,
    };
    if (contains(USING_HOST_MEMORY, type)) completion.cancel();
}

}  // namespace weftcl::api
