#include "core/command_buffer.h"

#include "core/binding.h"
#include "core/ranges.h"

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

MutableLaunch::MutableLaunch(const CommandBuffer& owner, Ref<Kernel> given, Properties properties,
                             cl_bitfield updatable, const Range& range)
    : InContext(owner.context),
      buffer(owner),
      kernel(std::move(given)),
      properties(std::move(properties)),
      updatable(updatable),
      dispatch_{kernel->clone(), range} {}

CommandBuffer::CommandBuffer(Ref<Queue> given, Properties properties)
    : InContext(given->context),
      queue(std::move(given)),
      properties(std::move(properties)),
      recorder_(create<Queue>(*queue, make<Recorder>(recording_))) {}

void CommandBuffer::check_recording(std::span<const cl_uint> sync_points) const {
    if (!recorder_) fail(CL_INVALID_OPERATION, "the command buffer has been finalized");
    for (cl_uint point : sync_points)
        if (!point || point > sync_points_)
            fail(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "{} is no sync point of this command buffer",
                 point);
}

cl_uint CommandBuffer::record(std::span<const cl_uint> sync_points,
                              const std::function<void(cl_command_queue)>& enqueue) {
    Lock lock(mutex_);
    check_recording(sync_points);
    enqueue(handle_of(recorder_.get()));
    return ++sync_points_;
}

cl_uint CommandBuffer::record(std::span<const cl_uint> sync_points,
                              const Ref<MutableLaunch>& launch) {
    Lock lock(mutex_);
    check_recording(sync_points);
    Command command = command_of(launch->dispatch_);
    launches_.push_back(launch);
    launch->index_ = recording_->commands.size();
    recording_->commands.push_back(std::move(command));
    incomplete_launches_ += launch->dispatch_.lacks_arguments;
    return ++sync_points_;
}

Command CommandBuffer::command_of(Dispatch& dispatch) const {
    Kernel& kernel = *dispatch.kernel;
    const Kernel::OnDevice& on = kernel.on(*queue->device);
    Processor& processor = *queue->device->processor;
    const auto& [dimensions, offset, global_size, local_size] = dispatch.range;
    Range range = read_range(dimensions, offset.data(), global_size.data(),
                             dispatch.range.has_local_size() ? local_size.data() : nullptr,
                             on.description(), processor);
    kernel.with_arguments([&](const Arguments& arguments) {
        dispatch.lacks_arguments = !arguments.are_all_set();
        for (const argument::Value& value : arguments.values)
            if (const auto* memory = std::get_if<Weak<Memory>>(&value))
                dispatch.held.push_back(memory->lock());
    });
    if (dispatch.lacks_arguments) return Marker{};
    return launch_command(kernel, on, processor, range);
}

void CommandBuffer::finalize() {
    Lock lock(mutex_);
    if (!recorder_) fail(CL_INVALID_OPERATION, "the command buffer has been finalized already");
    // Even an empty one keeps its place in a queue.
    if (recording_->commands.empty())
        recording_->commands.emplace_back(Share{CL_COMMAND_COMMAND_BUFFER_KHR});
    recorder_ = nullptr;
}

void CommandBuffer::update(std::span<const Update> updates) {
    // These end up with what is replaced, whose destructors may call the program: not under the
    // lock.
    std::map<MutableLaunch*, std::pair<Dispatch, Command>> drafts;
    Ref<Recording> recording;
    Lock lock(mutex_);
    if (recorder_) fail(CL_INVALID_OPERATION, "the command buffer has not been finalized");
    for (const auto& [launch, apply] : updates) {
        Dispatch& draft = drafts[launch.get()].first;
        if (!draft.kernel) draft = {launch->dispatch_.kernel->clone(), launch->dispatch_.range};
        apply(*draft.kernel, draft.range);
    }
    for (auto& [launch, draft] : drafts) draft.second = command_of(draft.first);
    if (!recording_->is_unshared() || recording_->compiled) {
        recording = make<Recording>();
        recording->commands = recording_->commands;
        std::swap(recording, recording_);
    }
    for (auto& [launch, draft] : drafts) {
        incomplete_launches_ -= launch->dispatch_.lacks_arguments && !draft.first.lacks_arguments;
        std::swap(launch->dispatch_, draft.first);
        std::swap(recording_->commands[launch->index_], draft.second);
    }
}

Ref<Completion> CommandBuffer::replay(Queue& on, Waits waits, Interest interest) {
    Ref<Recording> recording;
    {
        Lock lock(mutex_);
        if (recorder_) fail(CL_INVALID_OPERATION, "the command buffer has not been finalized");
        if (incomplete_launches_)
            fail(CL_INVALID_OPERATION,
                 "a launch of the command buffer has arguments that are not set");
        recording = recording_;
    }
    bool in_order = !(on.flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    return on.stream->replay(*recording, waits, in_order, interest);
}

cl_uint CommandBuffer::state() {
    Lock lock(mutex_);
    if (recorder_) return CL_COMMAND_BUFFER_STATE_RECORDING_KHR;
    return incomplete_launches_ ? CL_COMMAND_BUFFER_STATE_FINALIZED_KHR
                                : CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR;
}

Range CommandBuffer::range_of(const MutableLaunch& launch) {
    Lock lock(mutex_);
    return launch.dispatch_.range;
}

}  // namespace weftcl
