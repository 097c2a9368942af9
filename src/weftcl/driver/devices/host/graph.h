// The commands that have not ended, and what waits for what.
//
// Each queue has a lock of its own, so threads that use different queues do not contend. No thread
// holds two of these locks at once.
#pragma once

#include "devices/host/scheduler.h"
#include "devices/host/work.h"
#include "support/sync.h"

namespace weftcl::host {

class Node;

inline constexpr auto relaxed = std::memory_order_relaxed;

/// Nodes whose dependencies have all ended. Their queues own them.
using Unblocked = SmallVector<Node*, 4>;

/// The unfinished commands of a queue, oldest first.
struct alignas(64) CommandList : Counted {
    /// In a forked child, drops what the parent had queued. Call it after taking the lock.
    void notice_fork() {
        if (generation != fork_generation()) [[unlikely]]
            abandon_all();
    }

    Mutex mutex;
    Node *first = nullptr, *last = nullptr;
    /// The newest barrier, for which all later commands wait.
    Node* barrier = nullptr;
    uint64_t length = 0, joined = 0;
    /// A failure that no wait has reported yet. Later commands fail with it too.
    std::atomic<cl_int> fault{0};
    int32_t generation = fork_generation();

private:
    void abandon_all();
};

/// A run of units. Its owner works from the front, and so does any thread that has run out.
struct alignas(ALIGNMENT) Portion {
    std::atomic<uint64_t> next;
    uint64_t end;
    std::atomic<bool> is_owned;
};

/// The pool's part of a node. Seats are opened and taken under its lock, and left without.
struct Seating {
    std::atomic<unsigned> open{0}, taken{0};
    unsigned portion_count = 0;
    /// Seats that are opened only if the work takes longer than was expected.
    unsigned spare = 0;
    /// Whether other threads than the first may take part.
    bool is_shared = false;
    std::atomic<uint64_t> work_ns{0};
    std::unique_ptr<Portion[]> portions;
    Node* next = nullptr;
    std::atomic<bool> has_started{false};
};

class Node final : public Task {
public:
    Node(Ref<CommandList> list, Command&& command, Work&& work, bool is_timed);

    cl_int status() override;
    cl_int wait() override;
    void cancel() override;
    Times times() override { return times_; }
    Ref<Task> on_host() override { return Ref<Task>(this); }
    void watch(cl_int status, std::function<void(cl_int)> function) override;
    bool end(cl_int status) override;

    /// Adds the node to the graph. Returns true if it has nothing to wait for.
    bool join(Waits waits, bool follows_all, bool is_barrier);
    /// Marks a command that ran inside its enqueue call, and so never joined the graph.
    void set_done(const Times& times);
    void set_manual();

    /// An unblocked node goes through these three steps. `retire` may delete it.
    void set_submitted();
    void set_running();
    void retire(Unblocked& unblocked);
    /// Notes the exception that is being handled as the failure.
    void fail_with_current_error();

    bool has_ended() { return status() <= 0; }
    /// Whether `goal` cannot end before this does, as far as their queue tells.
    bool leads_to(const Node& goal) const {
        return this == &goal ||
               (goal.follows_all_ && list_ == goal.list_ && number_ < goal.number_);
    }
    void sleep(uint64_t patience_ns);

    Command command;
    Work work;
    Seating seating;
    /// Once it is set, the rest of the work is skipped.
    std::atomic<cl_int> failure{0};

private:
    struct Edge {
        Node* dependent;
        bool passes_failure;
    };
    struct Watcher {
        cl_int status;
        std::function<void(cl_int)> function;
    };

    void follow(Node& earlier, bool passes_failure);
    void unblock(Unblocked& unblocked);
    void leave_list(Unblocked& unblocked);
    void set_status(cl_int status);
    void tell_watchers();
    bool is_parents() const { return !is_manual_ && generation_ != fork_generation(); }

    const Ref<CommandList> list_;
    const int32_t generation_ = fork_generation();
    const bool is_timed_;
    bool follows_all_ = false, is_manual_ = false;
    std::atomic<int32_t> status_{CL_QUEUED};
    std::atomic<uint32_t> blockers_{1};
    std::atomic<bool> has_sleeper_{false}, has_watchers_{false}, is_cancelled_{false};
    std::atomic<bool> is_told_to_end_{false};
    uint64_t number_ = 0;
    Times times_{};

    // The list's lock guards these.
    Node *older_ = nullptr, *newer_ = nullptr;
    SmallVector<Edge, 1> dependents_;
    std::vector<Watcher> watchers_;
};

}  // namespace weftcl::host
