// cl_khr_command_buffer's object: commands that are recorded once, and enqueued many times.
#pragma once

#include "core/queue.h"

namespace weftcl {

class CommandBuffer final : public InContext {
public:
    using Handle = cl_command_buffer_khr;
    static constexpr ObjectKind KIND{9, "command buffer", CL_INVALID_COMMAND_BUFFER_KHR};

    CommandBuffer(Ref<Queue> queue, Properties properties);

    /// `enqueue` gets a queue like `queue`, whose commands go into the recording. Gives the sync
    /// point. Commands are replayed in order, which satisfies any that they may wait for.
    cl_uint record(std::span<const cl_uint> sync_points,
                   const std::function<void(cl_command_queue)>& enqueue);
    void finalize();
    bool is_final() const { return is_final_; }
    Ref<Completion> replay(Queue& on, Waits waits, Interest interest);

    const Ref<Queue> queue;
    const Properties properties;

private:
    const Ref<Recording> recording_ = make<Recording>();
    const Ref<Queue> recorder_;
    Mutex mutex_;
    cl_uint sync_points_ = 0;
    std::atomic<bool> is_final_{false};
};

}  // namespace weftcl
