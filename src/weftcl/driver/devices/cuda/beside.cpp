// The CPU's queues in a context that also holds a GPU: commands first fetch what they use.
#include "devices/cuda/gpus.h"
#include "devices/cuda/residence.h"

namespace weftcl::cuda {
namespace {

class BesideGpus final : public Stream {
public:
    explicit BesideGpus(Ref<Stream> inner) : inner_(std::move(inner)) {}

    Ref<Completion> submit(Command&& command, Waits waits, Interest interest) override {
        auto is_open = [](const Ref<Completion>& wait) { return wait->status() != CL_COMPLETE; };
        Ref<Completion> earlier = newest_waiting();
        if (std::none_of(waits.begin(), waits.end(), is_open) &&
            !(earlier && earlier->status() > 0)) {
            claim({}, command);
            return inner_->submit(std::move(command), waits, interest);
        }
        // A GPU may yet write what the command uses, so the claim has to wait as the command does.
        if (std::holds_alternative<Marker>(command))
            return submit_waiting(std::move(command), waits);
        Call step{[claimed = command](cl_int status) {
            if (status == CL_COMPLETE) claim({}, claimed);
            return status;
        }};
        Ref<Completion> claimed = submit_waiting(std::move(step), waits);
        return inner_->submit(std::move(command), {&claimed, 1}, interest);
    }

    cl_int finish() override { return inner_->finish(); }

private:
    Ref<Completion> submit_waiting(Command&& command, Waits waits) {
        Ref<Completion> completion = inner_->submit(std::move(command), waits, Interest::EVENT);
        Lock lock(mutex_);
        return waiting_.emplace_back(std::move(completion));
    }

    /// The newest command that a GPU may hold up, and with it the commands behind it.
    Ref<Completion> newest_waiting() {
        Lock lock(mutex_);
        while (!waiting_.empty() && waiting_.back()->status() <= 0) waiting_.pop_back();
        while (!waiting_.empty() && waiting_.front()->status() <= 0) waiting_.pop_front();
        return waiting_.empty() ? nullptr : waiting_.back();
    }

    const Ref<Stream> inner_;
    Mutex mutex_;
    std::deque<Ref<Completion>> waiting_;
};

}  // namespace

Ref<Stream> beside_gpus(Ref<Stream> inner) { return make<BesideGpus>(std::move(inner)); }

}  // namespace weftcl::cuda
