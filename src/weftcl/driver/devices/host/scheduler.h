// The host's scheduler, as the devices and the core see it. It runs the CPU's commands. A GPU's
// commands also wait here for what the GPU cannot wait for itself, such as a user event.
#pragma once

#include "devices/stream.h"

namespace weftcl::host {

/// A command of a host queue, a user event, or a stand-in for a command of another device.
class Task : public Completion {
public:
    /// Calls `function` on the callback thread once `status` is reached, or the task has failed.
    virtual void watch(cl_int status, std::function<void(cl_int)> function) = 0;
    /// Ends a task that `manual_task` made. Returns false if it had ended already.
    virtual bool end(cl_int status) = 0;
};

/// A task that belongs to no queue, and is CL_SUBMITTED until it is told to end.
Ref<Task> manual_task();

/// A queue whose commands run on at most `threads` of the pool.
Ref<Stream> open_queue(StreamOptions options, unsigned threads = 1);

/// The pool may grow to this many workers. Opening a queue allows as many as that can use.
void allow_threads(unsigned count);

/// Calls `function` on the callback thread, after the callbacks that were posted before it.
void post_callback(std::function<void()> function);
/// Waits until the callbacks that are due have run, or `is_enough`. It gives up after a while,
/// because a callback may need a lock that the caller holds.
void await_callbacks(const std::function<bool()>& is_enough);

/// Gives the work in flight this long to end, and then abandons what is left.
void drain(uint64_t patience_ns);

}  // namespace weftcl::host
