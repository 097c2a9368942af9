// The commands that are ready to run, and the workers that are called to them.
//
// A command has one seat for each thread that it can use. Workers take seats, and so does a thread
// that waits for the command, so that a small launch never changes threads.
#pragma once

#include "devices/host/graph.h"
#include "devices/host/workers.h"

namespace weftcl::host {

class Seats : Pinned {
public:
    explicit Seats(Worker::Loop loop) : loop_(loop) {}

    void lock() { mutex_.lock(); }
    bool try_lock() { return mutex_.seems_free() && mutex_.try_lock(); }
    /// Also wakes a worker for each open seat.
    void unlock() { unlock_and_summon(open_); }
    /// Leaves one seat to the caller, which has just queued a command and may wait for it next.
    void unlock_and_keep_one() {
        set_kept(1);
        unlock_and_summon(open_ - (open_ > 1));
    }

    // All of these need the lock.
    void open(Node& node, unsigned count);
    /// The oldest command with an open seat that `suits`.
    template <class Test> Node* find(Test suits) const {
        Node* node = first_;
        while (node && !suits(*node)) node = node->seating.next;
        return node;
    }
    /// Gives whether it was the first of the node's seats to be taken.
    bool take(Node& node);
    void set_kept(unsigned seats) {
        if (sign.kept.load(relaxed) != seats) sign.kept.store(seats, relaxed);
    }
    void close(Node& node);
    /// Lists a worker as asleep.
    void rest(Worker& worker);

    /// Spinning threads poll these, so they have a cache line of their own.
    struct alignas(ALIGNMENT) Sign {
        /// It counts only up to 2, so that most seats are taken without a write to it.
        std::atomic<unsigned> open{0};
        /// How many of them a thread that is about to wait may want.
        std::atomic<unsigned> kept{0};
        std::atomic<uint64_t> offers{0};
    } sign;

    // From here on, all shares the line of the lock.
    std::atomic<unsigned> max_workers{1};
    /// Workers that are awake and have no seat. One may count itself in without the lock.
    std::atomic<unsigned> searching{0};
    /// Commands that have begun, and whose last thread has not yet come back for another.
    unsigned busy = 0;
    /// The system has refused a thread, so there may be no worker at all.
    bool lacks_threads = false;
    std::atomic<bool> is_idle{true};

private:
    void unlock_and_summon(unsigned wanted);

    Mutex mutex_;
    unsigned open_ = 0, worker_count_ = 0;
    Node *first_ = nullptr, **end_ = &first_;
    uint64_t offers_ = 0;
    Worker* sleepers_ = nullptr;
    const Worker::Loop loop_;
};

}  // namespace weftcl::host
