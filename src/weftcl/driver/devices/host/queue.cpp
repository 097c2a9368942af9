// Queues on the host: brief commands run inside the call, and the others enter the graph.
#include "devices/host/graph.h"
#include "devices/host/lost_writes.h"
#include "devices/host/pool.h"

namespace weftcl::host {
namespace {

/// A program that is this far ahead of its queue is made to pause, so that memory stays bounded.
constexpr uint64_t LONG_QUEUE = 4096, PAUSE_EVERY = 1024, PAUSE_NS = 20'000'000;

class Queue final : public Stream {
public:
    Queue(StreamOptions options, unsigned threads) : options_(options), threads_(threads) {}

    Ref<Completion> submit(Command&& command, Waits waits, Interest interest) override {
        refuse_lost_memory(command);
        Work work(command, threads_);
        Times times{};
        if (run_at_once(command, work, waits, times)) {
            if (interest == Interest::NONE || interest == Interest::BLOCKING) return nullptr;
            Ref<Node> done = make<Node>(list_, Marker{}, std::move(work), false);
            done->set_done(times);
            return done;
        }
        const auto* marker = std::get_if<Marker>(&command);
        bool follows_all = options_.in_order || (marker && waits.empty());
        bool is_barrier = marker && marker->is_barrier;
        Ref<Node> node = make<Node>(list_, std::move(command), std::move(work), options_.timed);
        if (node->join(waits, follows_all, is_barrier)) {
            Unblocked unblocked{node.get()};
            dispatch(unblocked);
        } else if (++held_back_ % PAUSE_EVERY == 0 && is_far_behind()) {
            node->sleep(PAUSE_NS);
        }
        return node;
    }

    cl_int finish() override {
        Ref<Completion> last;
        {
            Lock lock(list_->mutex);
            list_->notice_fork();
            if (!list_->last) return list_->fault ? list_->fault.exchange(0) : 0;
            last = Ref<Completion>(list_->last);
        }
        if (!options_.in_order) last = submit(Marker{}, {}, Interest::BLOCKING_EVENT);
        if (!help_until_ended(static_cast<Node&>(*last))) return INTERRUPTED;
        Lock lock(list_->mutex);  // `retire` posts the callbacks under this lock.
        return list_->fault.exchange(0);
    }

private:
    /// The lock stays held for the run, which keeps the commands of other threads behind it.
    bool run_at_once(Command& command, Work& work, Waits waits, Times& times) {
        for (const Ref<Completion>& wait : waits)
            if (wait->status() != CL_COMPLETE) return false;
        Lock lock(list_->mutex);
        list_->notice_fork();
        if (list_->last || list_->fault) return false;
        work.prepare(command, false);
        if (!work.is_prepared || work.duration != Duration::IMMEDIATE) return false;
        if (!Work::suits_caller(command)) return false;
        if (options_.timed) times.queued = times.submitted = times.started = now_ns();
        work.start();
        work.finish(work.run_all(command));
        if (options_.timed) times.ended = now_ns();
        return true;
    }

    /// A queue that waits for an event does not count, since the caller may be about to set that.
    bool is_far_behind() {
        Lock lock(list_->mutex);
        return list_->length > LONG_QUEUE && list_->first->status() != CL_QUEUED;
    }

    const StreamOptions options_;
    const unsigned threads_;
    const Ref<CommandList> list_ = make<CommandList>();
    std::atomic<uint64_t> held_back_{0};
};

}  // namespace

Ref<Stream> open_queue(StreamOptions options, unsigned threads) {
    allow_threads(threads);
    return make<Queue>(options, threads);
}

}  // namespace weftcl::host
