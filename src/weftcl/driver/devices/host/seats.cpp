#include "devices/host/seats.h"

namespace weftcl::host {

void Seats::open(Node& node, unsigned count) {
    node.seating.open = count;
    node.seating.next = nullptr;
    *end_ = &node;
    end_ = &node.seating.next;
    open_ += count;
    offers_++;
}

void Seats::take(Node& node) {
    node.seating.taken++;
    if (node.seating.open == 1) return close(node);
    node.seating.open--;
    open_--;
}

void Seats::close(Node& node) {
    if (!node.seating.open) return;
    open_ -= std::exchange(node.seating.open, 0);
    Node** link = &first_;
    while (*link != &node) link = &(*link)->seating.next;
    *link = node.seating.next;
    if (!*link) end_ = link;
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
    if (open_ || sign.open.load(relaxed)) {
        sign.offers.store(offers_, relaxed);
        sign.open.store(open_, relaxed);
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
