// What every clEnqueue function does with its wait list and its event.
#pragma once

#include "api/checks.h"
#include "core/queue.h"

namespace weftcl::api {

/// The three parameters that end each such function.
struct EventArguments {
    cl_uint wait_count;
    const cl_event* wait_list;
    cl_event* event;
};

SmallVector<Ref<Completion>, 4> read_waits(const Queue& queue, EventArguments events);

/// Submits the command, waits for it if the call blocks, and hands out an event if one is wanted.
void submit(Queue& queue, cl_command_type type, Command&& command, Waits waits, cl_event* event,
            bool is_blocking = false);

inline void enqueue(Queue& queue, cl_command_type type, Command&& command, EventArguments events,
                    bool is_blocking = false) {
    submit(queue, type, std::move(command), read_waits(queue, events), events.event, is_blocking);
}

/// Ends a call whose wait gave `status`, which is not CL_COMPLETE.
[[noreturn]] void fail_wait(cl_int status,
                            cl_int code = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);

/// After an interrupted wait the program may free its memory, so no transfer may touch that.
void abandon(cl_command_type type, Completion& completion);

}  // namespace weftcl::api
