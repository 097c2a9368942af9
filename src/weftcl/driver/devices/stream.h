// The device's side of a command queue, and of an event.
#pragma once

#include "devices/command.h"

namespace weftcl {

namespace host {
class Task;
}

/// What a wait gives if Ctrl-C has ended it; see `Interrupts`.
inline constexpr cl_int INTERRUPTED = 1;

/// Nanoseconds of `now_ns`.
struct Times {
    uint64_t queued, submitted, started, ended;
};

/// The progress of a submitted command. Statuses are OpenCL's. Any thread may call any of this.
class Completion : public Counted {
public:
    virtual cl_int status() = 0;
    /// The final status, or INTERRUPTED.
    virtual cl_int wait() = 0;
    /// Sees to it that the command touches no memory of the program's after this returns.
    virtual void cancel() = 0;
    /// Of a command of a timed stream that has completed.
    virtual Times times() = 0;
    /// A task that ends when this does, for callbacks and for other devices to wait on.
    virtual Ref<host::Task> on_host() = 0;
};

using Waits = std::span<const Ref<Completion>>;

/// How much the submitter wants to know of a command.
enum class Interest {
    /// Nothing, so `submit` may give null.
    NONE,
    EVENT,
    /// It is about to wait, and may as well do the work. Null means that the work is done, unless
    /// there is an event as well.
    BLOCKING,
    BLOCKING_EVENT,
};

struct StreamOptions {
    bool in_order = true;
    bool timed = false;
};

/// The commands of a command buffer, of which there is at least one. They change only while the
/// command buffer alone holds them, and the device has not compiled them.
struct Recording final : Counted {
    std::vector<Command> commands;
    /// The device's own form of them. The device guards this field.
    Ref<Counted> compiled;
};

/// Any thread may call it. Commands go on when the last reference has gone.
class Stream : public Counted {
public:
    virtual Ref<Completion> submit(Command&& command, Waits waits, Interest interest) = 0;
    /// Submits the commands, to run one after another. `in_order` is this stream's option.
    virtual Ref<Completion> replay(Recording& recording, Waits waits, bool in_order,
                                   Interest interest);
    /// Waits for all commands. Gives 0, INTERRUPTED, or a failure that no wait has reported.
    virtual cl_int finish() = 0;
};

}  // namespace weftcl
