#include "devices/stream.h"

#include "devices/host/scheduler.h"

namespace weftcl {
namespace {

/// Of commands that run one after another.
class Sequence final : public Completion {
public:
    Sequence(Ref<Completion> first, Ref<Completion> last)
        : first_(std::move(first)), last_(std::move(last)) {}

    cl_int status() override {
        cl_int last = last_->status();
        return last <= 0 ? last : std::min(last, std::max(first_->status(), CL_RUNNING));
    }
    cl_int wait() override { return last_->wait(); }
    void cancel() override {}
    Times times() override {
        Times times = first_->times();
        times.ended = last_->times().ended;
        return times;
    }
    Ref<host::Task> on_host() override { return last_->on_host(); }

private:
    const Ref<Completion> first_, last_;
};

}  // namespace

Ref<Completion> Stream::replay(Recording& recording, Waits waits, bool in_order,
                               Interest interest) {
    // Through events, a failure of what the first command waits for reaches the others.
    bool is_chained = !in_order || !waits.empty();
    Ref<Completion> first, last;
    for (const Command& command : recording.commands) {
        bool is_end =
            &command == &recording.commands.front() || &command == &recording.commands.back();
        Interest wanted = is_chained ? Interest::EVENT : is_end ? interest : Interest::NONE;
        last = submit(Command(command), waits, wanted);
        if (!first) first = last;
        if (is_chained) waits = {&last, 1};
    }
    if (interest == Interest::NONE) return nullptr;
    return make<Sequence>(first, last);
}

}  // namespace weftcl
