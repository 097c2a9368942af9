#include "core/command_buffer.h"

namespace weftcl {
namespace {

class Recorder final : public Stream {
public:
    explicit Recorder(Ref<Recording> recording) : recording_(std::move(recording)) {}

    Ref<Completion> submit(Command&& command, Waits, Interest) override {
        recording_->commands.push_back(std::move(command));
        return nullptr;
    }
    cl_int finish() override { return CL_COMPLETE; }

private:
    const Ref<Recording> recording_;
};

}  // namespace

CommandBuffer::CommandBuffer(Ref<Queue> given, Properties properties)
    : InContext(given->context),
      queue(std::move(given)),
      properties(std::move(properties)),
      recorder_(create<Queue>(*queue, make<Recorder>(recording_))) {}

cl_uint CommandBuffer::record(std::span<const cl_uint> sync_points,
                              const std::function<void(cl_command_queue)>& enqueue) {
    Lock lock(mutex_);
    if (is_final_) fail(CL_INVALID_OPERATION, "the command buffer has been finalized");
    for (cl_uint point : sync_points)
        if (!point || point > sync_points_)
            fail(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "{} is no sync point of this command buffer",
                 point);
    enqueue(handle_of(recorder_.get()));
    return ++sync_points_;
}

void CommandBuffer::finalize() {
    Lock lock(mutex_);
    if (is_final_) fail(CL_INVALID_OPERATION, "the command buffer has been finalized already");
    // Even an empty one keeps its place in a queue.
    if (recording_->commands.empty())
        recording_->commands.emplace_back(Share{CL_COMMAND_COMMAND_BUFFER_KHR});
    is_final_ = true;
}

Ref<Completion> CommandBuffer::replay(Queue& on, Waits waits, Interest interest) {
    if (!is_final_) fail(CL_INVALID_OPERATION, "the command buffer has not been finalized");
    bool in_order = !(on.flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    return on.stream->replay(*recording_, waits, in_order, interest);
}

}  // namespace weftcl
