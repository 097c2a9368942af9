// Shares out the units of a command among the threads that run it.
#pragma once

#include "devices/host/graph.h"

namespace weftcl::host {

/// Cuts the units into one portion of neighbours for each seat.
inline void divide(Seating& seating, uint64_t units, unsigned seats) {
    seating.portions.reset(new Portion[seats]);
    seating.portion_count = seats;
    uint64_t each = units / seats, extra = units % seats, next = 0;
    for (unsigned i = 0; i < seats; i++) {
        Portion& portion = seating.portions[i];
        portion.next.store(next, std::memory_order_relaxed);
        portion.end = next += each + (i < extra);
        portion.is_owned = false;
    }
}

/// A thread asks for the same portion each time, whose data may still be in its cache.
inline unsigned claim_portion(Seating& seating, unsigned wish) {
    unsigned home = wish % seating.portion_count;
    while (seating.portions[home].is_owned) home = (home + 1) % seating.portion_count;
    seating.portions[home].is_owned = true;
    return home;
}

/// One thread's way through the portions: first its own, then what is left of the others. Chunks
/// shrink towards the end of a portion, so that all threads end together.
class Chunks final : public Units {
public:
    Chunks(Node& node, unsigned home, const std::atomic<bool>& is_abandoning)
        : node_(node),
          is_abandoning_(is_abandoning),
          home_(home),
          largest_(node.work.units / node.seating.portion_count / CHUNKS_PER_PORTION + 1) {}

    bool next(uint64_t& first, uint64_t& end) override {
        if (is_abandoning_.load(relaxed)) node_.failure = CL_INVALID_OPERATION;
        if (node_.failure.load(relaxed)) return false;
        for (unsigned count = node_.seating.portion_count; visited_ < count; visited_++) {
            Portion& portion = node_.seating.portions[(home_ + visited_) % count];
            for (first = portion.next.load(relaxed); first < portion.end;) {
                end = first + std::min((portion.end - first + 3) / 4, largest_);
                if (portion.next.compare_exchange_weak(first, end, relaxed)) return true;
            }
        }
        return false;
    }

private:
    static constexpr uint64_t CHUNKS_PER_PORTION = 16;

    Node& node_;
    const std::atomic<bool>& is_abandoning_;
    const unsigned home_;
    const uint64_t largest_;
    unsigned visited_ = 0;
};

}  // namespace weftcl::host
