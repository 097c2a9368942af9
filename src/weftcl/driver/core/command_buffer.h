// cl_khr_command_buffer's object: commands that are recorded once, and enqueued many times.
#pragma once

#include "core/kernel.h"
#include "core/queue.h"

namespace weftcl {

class CommandBuffer;

/// What the command of a recorded launch is made from.
struct Dispatch {
    /// A clone that the program never sees.
    Ref<Kernel> kernel;
    /// As the program gave it, so without the local size that the kernel requires.
    Range range;
    /// The kernel's arguments, which a later update may leave as they are.
    std::vector<Ref<Memory>> held;
    bool lacks_arguments = false;
};

/// A recorded launch that the program can change. Its command buffer owns it.
class MutableLaunch final : public InContext {
public:
    using Handle = cl_mutable_command_khr;
    static constexpr ObjectKind KIND{10, "mutable command", CL_INVALID_MUTABLE_COMMAND_KHR};
    static constexpr cl_bitfield FIELDS =
        CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR |
        CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR |
        CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

    MutableLaunch(const CommandBuffer& owner, Ref<Kernel> kernel, Properties properties,
                  cl_bitfield updatable, const Range& range);

    const Weak<CommandBuffer> buffer;
    const Ref<Kernel> kernel;
    const Properties properties;
    /// Some of `FIELDS`.
    const cl_bitfield updatable;

private:
    friend CommandBuffer;

    /// The command buffer's lock guards these two.
    Dispatch dispatch_;
    size_t index_ = 0;
};

class CommandBuffer final : public InContext {
public:
    using Handle = cl_command_buffer_khr;
    static constexpr ObjectKind KIND{9, "command buffer", CL_INVALID_COMMAND_BUFFER_KHR};

    struct Update {
        Ref<MutableLaunch> launch;
        std::function<void(Kernel&, Range&)> apply;
    };

    CommandBuffer(Ref<Queue> queue, Properties properties);

    /// `enqueue` gets a queue like `queue`, whose commands go into the recording. Gives the sync
    /// point. Commands are replayed in order, which satisfies any that they may wait for.
    cl_uint record(std::span<const cl_uint> sync_points,
                   const std::function<void(cl_command_queue)>& enqueue);
    cl_uint record(std::span<const cl_uint> sync_points, const Ref<MutableLaunch>& launch);
    void finalize();
    /// Makes all the updates or none. Replays that have been enqueued stay as they were.
    void update(std::span<const Update> updates);
    Ref<Completion> replay(Queue& on, Waits waits, Interest interest);

    /// One of CL_COMMAND_BUFFER_STATE_*.
    cl_uint state();
    Range range_of(const MutableLaunch& launch);

    const Ref<Queue> queue;
    const Properties properties;

private:
    void check_recording(std::span<const cl_uint> sync_points) const;
    /// Also brings the rest of `dispatch` in line with its kernel.
    Command command_of(Dispatch& dispatch) const;

    Mutex mutex_;
    Ref<Recording> recording_ = make<Recording>();
    /// Null once the buffer has been finalized.
    Ref<Queue> recorder_;
    std::vector<Ref<MutableLaunch>> launches_;
    size_t incomplete_launches_ = 0;
    cl_uint sync_points_ = 0;
};

}  // namespace weftcl
