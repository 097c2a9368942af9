// A CUDA stream, how far the GPU has come in it, and what must stay alive until then.
#pragma once

#include "devices/cuda/beacons.h"
#include "support/ref.h"
#include "support/sync.h"

namespace weftcl::cuda {

class Lane;

/// A place in a lane. It is taken after its work has been issued, so it is never too early.
using Ticket = uint64_t;

/// CUDA does not tell whether work has begun.
inline constexpr cl_int PENDING = CL_SUBMITTED;

/// An event that has been recorded in a lane.
class Fence final : public Counted {
public:
    Fence(Lane& lane, bool is_timed);
    ~Fence() override;

    /// Both are timed, and have been passed.
    uint64_t nanoseconds_since(const Fence& earlier) const;

    Lane& lane;
    const bool is_timed;
    const Ticket ticket;
    EventHandle handle = nullptr;
};

/// A lane never waits for the host, so all work that it is given comes to an end.
///
/// Lanes live as long as the process, and any thread may use one. Those functions that learn of
/// progress release what finished work has held, so call them with no lock.
class Lane : Pinned {
public:
    Lane(const Context& context, Beacons& beacons);

    /// Takes a ticket for the work that has just been issued.
    Ticket advance() { return issued_.fetch_add(1) + 1; }
    /// The work of the next ticket ends with a kernel that uses only the GPU's own memory.
    void note_kernel() { kernel_ticket_.store(issued() + 1, std::memory_order_relaxed); }
    Ticket issued() const { return issued_.load(); }
    /// As far as is known without asking CUDA.
    bool has_passed(Ticket ticket) const { return ticket <= passed_.load(); }

    /// Records one after all work so far.
    Ref<Fence> fence(bool is_timed = false);
    /// The earliest that is not before `ticket`, which may be a new one.
    Ref<Fence> fence_after(Ticket ticket);
    /// Later work waits on the GPU until the other lane has passed `ticket`.
    void follow(Lane& other, Ticket ticket);

    /// Later work of `follower` waits on the GPU for the work of `leader` so far. One of them is
    /// this lane's stream, and the other is another library's. Only the lane's queue calls it.
    void order(StreamHandle leader, StreamHandle follower);

    /// Keeps an object alive until the work so far has ended.
    void hold(Ref<const Counted> object);
    /// Releases what it can, if many objects are held.
    void tidy();
    /// Calls `function` with the ticket's status, on whichever thread first learns of it.
    /// If `is_urgent`, a thread of the lane's own looks out for that.
    void then(Ticket ticket, bool is_urgent, std::function<void(cl_int)> function);

    /// 0, PENDING or a failure.
    cl_int status_of(Ticket ticket);
    /// The same, where PENDING means that the wait, which began at `start_ns`, has lasted too long.
    cl_int wait_for(Ticket ticket, uint64_t patience_ns = FOREVER, uint64_t start_ns = now_ns());
    /// Waits for all work, however long that takes. Throws if it has failed.
    void drain();

    const Context& context;
    const StreamHandle handle;

private:
    friend Fence;
    struct Sequel {
        bool is_urgent;
        std::function<void(cl_int)> function;
    };

    Ref<Fence> find_fence(Ticket ticket);
    cl_int ask(Ticket ticket);
    cl_int conclude(Ticket ticket, Result result);
    void watch();

    Beacons& beacons_;
    Beacon& beacon_;
    EventHandle handover_ = nullptr;
    std::atomic<Ticket> issued_{0}, passed_{0}, kernel_ticket_{0};
    std::atomic<bool> is_cluttered_{false}, was_last_wait_long_{false};

    Mutex mutex_;
    std::deque<Ref<Fence>> fences_;
    std::deque<std::pair<Ticket, Ref<const Counted>>> held_;
    uint64_t additions_ = 0;
    std::multimap<Ticket, Sequel> sequels_;
    size_t urgent_count_ = 0;
    bool has_watcher_ = false;
    Condition has_urgent_;

    Mutex spares_mutex_;
    /// Untimed, then timed.
    std::vector<EventHandle> spare_events_[2];
};

}  // namespace weftcl::cuda
