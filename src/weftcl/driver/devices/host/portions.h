// Shares out the units of a command among the threads that run it.
#pragma once

#include "devices/host/graph.h"
#include "devices/host/pace.h"

namespace weftcl::host {

/// Cuts the units into one portion of neighbours for each seat.
inline void divide(Seating& seating, uint64_t units, unsigned seats) {
    seating.is_shared = seats > 1;
    seating.portions.reset(new Portion[seats]);
    seating.portion_count = seats;
    uint64_t each = units / seats, extra = units % seats, next = 0;
    for (unsigned i = 0; i < seats; i++) {
        Portion& portion = seating.portions[i];
        portion.next.store(next, std::memory_order_relaxed);
        portion.end = next += each + (i < extra);
        portion.is_owned.store(false, relaxed);
    }
}

/// A thread asks for the same portion each time, whose data may still be in its cache. One in a
/// spare seat finds them all owned, and shares one.
inline unsigned claim_portion(Seating& seating, unsigned wish) {
    unsigned count = seating.portion_count, home = wish % count;
    for (unsigned n = 0; n < count && seating.portions[home].is_owned.exchange(true, relaxed); n++)
        home = (home + 1) % count;
    return home;
}

/// One thread's way through the portions: first its own, then what is left of the others. Chunks
/// shrink towards the end of a portion, so that all threads end together.
///
/// Work that is expected to be brief begins with a small chunk, and lets it grow. If it is not
/// brief after all, that shows early, and `on_overrun` is called.
class Chunks final : public Units {
public:
    Chunks(Node& node, unsigned home, const std::atomic<bool>& is_abandoning,
           void (*on_overrun)(Node&))
        : node_(node),
          is_abandoning_(is_abandoning),
          on_overrun_(on_overrun),
          home_(home),
          usual_(node.work.units / node.work.threads / CHUNKS_PER_PORTION + 1),
          is_brief_(node.work.first_threads < node.work.threads) {}

    bool next(uint64_t& first, uint64_t& end) override {
        if (is_abandoning_.load(relaxed)) node_.failure = CL_INVALID_OPERATION;
        if (node_.failure.load(relaxed)) return false;
        if (is_brief_ && done_ && elapsed_ns() > OVERRUN_NS * node_.work.first_threads) {
            is_brief_ = false;
            on_overrun_(node_);
        }
        unsigned count = node_.seating.portion_count;
        uint64_t growth = is_brief_ ? std::min(done_, node_.work.units / FEWEST_CHUNKS) : 0;
        uint64_t parts = is_brief_ && count == 1 ? 1 : 4;
        for (; visited_ < count; visited_++) {
            Portion& portion = node_.seating.portions[(home_ + visited_) % count];
            for (first = portion.next.load(relaxed); first < portion.end;) {
                end = first + std::min(divide_up(portion.end - first, parts), usual_ + growth);
                if (!portion.next.compare_exchange_weak(first, end, relaxed)) continue;
                done_ += end - first;
                return true;
            }
        }
        return false;
    }

    uint64_t elapsed_ns() const { return now_ns() - began_; }

private:
    static constexpr uint64_t CHUNKS_PER_PORTION = 16, FEWEST_CHUNKS = 8;
    static constexpr uint64_t OVERRUN_NS = 8 * JOINING_NS;

    Node& node_;
    const std::atomic<bool>& is_abandoning_;
    void (*const on_overrun_)(Node&);
    const unsigned home_;
    const uint64_t usual_, began_ = now_ns();
    bool is_brief_;
    unsigned visited_ = 0;
    uint64_t done_ = 0;
};

}  // namespace weftcl::host
