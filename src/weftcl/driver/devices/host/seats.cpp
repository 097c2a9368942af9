#include "devices/host/seats.h"

namespace weftcl::host {

void Seats::open(Node& node, unsigned count) {
    node.seating.open.store(count, relaxed);
    node.seating.next = nullptr;
    *end_ = &node;
    end_ = &node.seating.next;
    open_ += count;
    offers_++;
}

bool Seats::take(Node& node) {
    bool is_first = node.seating.taken++ == 0;
    busy += is_first;
    if (unsigned open = node.seating.open.load(relaxed); open > 1) {
        node.seating.open.store(open - 1, relaxed);
        open_--;
    } else {
        close(node);
    }
    return is_first;
}

void Seats::close(Node& node) {
    if (!node.seating.open) return;
    open_ -= node.seating.open;
    Node** link = &first_;
    while (*link != &node) link = &(*link)->seating.next;
    *link = node.seating.next;
    if (!*link) end_ = link;
    // Whoever sees this may leave without the lock, and if it is the last, end the node.
    node.seating.open.store(0, std::memory_order_release);
}

void Seats::rest(Worker& worker) {
    searching--;
    worker.next_sleeper = std::exchange(sleepers_, &worker);
}

void Seats::unlock_and_summon(unsigned wanted) {
    // A worker on the caller's core may not get to run for milliseconds.
    if (wanted && searching && sleepers_ && Worker::shares_callers_core()) wanted++;
    Worker* woken = nullptr;
    for (; searching < wanted && (sleepers_ || worker_count_ < max_workers); searching++) {
        Worker& worker = sleepers_ ? *std::exchange(sleepers_, sleepers_->next_sleeper)
                                   : Worker::add(loop_, worker_count_++);
        worker.next_sleeper = std::exchange(woken, &worker);
    }
    unsigned shown = std::min(open_, 2U);
    if (shown != sign.open.load(relaxed) || (shown && offers_ != sign.offers.load(relaxed))) {
        sign.offers.store(offers_, relaxed);
        sign.open.store(shown, relaxed);
    }
    is_idle.store(!open_ && !busy, std::memory_order_release);
    mutex_.unlock();
    if (Worker* refused = woken ? Worker::wake(woken) : nullptr) {
        Lock lock(mutex_);
        lacks_threads = true;
        while (refused) rest(*std::exchange(refused, refused->next_sleeper));
    }
}

}  // namespace weftcl::host
