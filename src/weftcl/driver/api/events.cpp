// Events: waiting, callbacks, profiling and user events.
#include "api/answer.h"
#include "api/enqueue.h"
#include "devices/host/scheduler.h"

namespace weftcl::api {
namespace {

Answer event_info(const Event& event, cl_uint name) {
    switch (name) {
        case CL_EVENT_COMMAND_QUEUE: return as_handle(event.queue);
        case CL_EVENT_CONTEXT: return as_handle(event.context);
        case CL_EVENT_COMMAND_TYPE: return as_uint(event.type);
        case CL_EVENT_COMMAND_EXECUTION_STATUS: return as_uint(event.completion->status());
        case CL_EVENT_REFERENCE_COUNT: return as_uint(event.reference_count());
        default: refuse_query(names::EventInfo, name);
    }
}

uint64_t Times::* stamp_for(cl_uint name) {
    switch (name) {
        case CL_PROFILING_COMMAND_QUEUED: return &Times::queued;
        case CL_PROFILING_COMMAND_SUBMIT: return &Times::submitted;
        case CL_PROFILING_COMMAND_START: return &Times::started;
        case CL_PROFILING_COMMAND_END:
        case CL_PROFILING_COMMAND_COMPLETE: return &Times::ended;
        default: fail(CL_INVALID_VALUE, "param_name {} is not a profiling query", Hex{name});
    }
}

}  // namespace

void clRetainEvent(cl_event handle) { retain<Event>(handle); }
void clReleaseEvent(cl_event handle) { release<Event>(handle); }

void clGetEventInfo(cl_event handle, cl_uint name, size_t room, void* value, size_t* size) {
    event_info(*find<Event>(handle), name).deliver(room, value, size);
}

void clGetEventProfilingInfo(cl_event handle, cl_uint name, size_t room, void* value,
                             size_t* size) {
    Ref<Event> event = find<Event>(handle);
    auto stamp = stamp_for(name);
    if (!event->queue || !event->queue->is_timed())
        fail(CL_PROFILING_INFO_NOT_AVAILABLE,
             "the event is not from a queue with CL_QUEUE_PROFILING_ENABLE");
    if (event->completion->status() != CL_COMPLETE)
        fail(CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not complete");
    as_word(event->completion->times().*stamp).deliver(room, value, size);
}

void clWaitForEvents(cl_uint count, const cl_event* handles) {
    std::vector<Ref<Event>> events = read_objects<Event>(count, handles, "event_list");
    for (const Ref<Event>& event : events)
        events[0]->context->require_own(event->context, "event in event_list");
    cl_int first_failure = 0;
    for (const Ref<Event>& event : events) {
        cl_int status = event->completion->wait();
        if (status == INTERRUPTED) {
            for (const Ref<Event>& each : events) abandon(each->type, *each->completion);
            fail_wait(status);
        }
        if (!first_failure) first_failure = status;
    }
    if (first_failure) fail_wait(first_failure);
}

cl_event clCreateUserEvent(cl_context context) {
    return hand_out(create<Event>(find<Context>(context)));
}

void clSetUserEventStatus(cl_event handle, cl_int status) {
    Ref<Event> event = find<Event>(handle);
    if (event->queue) fail(CL_INVALID_EVENT, "the event is not a user event");
    if (status > 0)
        fail(CL_INVALID_VALUE, "execution_status is {}, not CL_COMPLETE or negative", status);
    if (!event->completion->on_host()->end(status))
        fail(CL_INVALID_OPERATION, "the status of the event has been set before");
}

void clSetEventCallback(cl_event handle, cl_int status, EventNotify notify, void* user_data) {
    Ref<Event> event = find<Event>(handle);
    require(notify, "pfn_notify");
    if (status < CL_COMPLETE || status > CL_SUBMITTED)
        fail(CL_INVALID_VALUE, "{} is not CL_SUBMITTED, CL_RUNNING or CL_COMPLETE", status);
    event->add_callback(status, notify, user_data);
}

}  // namespace weftcl::api
