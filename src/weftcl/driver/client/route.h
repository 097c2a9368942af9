// An offer of the service's, with its code and its use in this process.
#pragma once

#include "client/contest.h"
#include "client/loaded_code.h"
#include "client/promises.h"

namespace weftcl::client {

/// Launches read the atomic members without a lock. The rest need that of the `KernelCode`.
struct Route : Pinned {
    Route(protocol::Offer given, const protocol::Kernel& kernel)
        : offer(std::move(given)),
          promises(offer.variant, kernel),
          report_ns(offer.report_ns),
          is_unproven(offer.rival.empty() && !offer.incumbent.empty()),
          contest(offer.rival == offer.incumbent) {}

    /// Whether the service may yet replace it by code that it has spent more on.
    bool is_provisional() const {
        return offer.variant.effort != protocol::EffortLevel::most && report_ns;
    }

    bool is_cheap() const {
        using enum protocol::EffortLevel;
        return offer.variant.effort == least || offer.variant.effort == low;
    }

    bool is_brief(const LaunchFacts& launch) const {
        return volume(launch.global_size) <= brief_items;
    }

    const protocol::Offer offer;
    const Promises promises;
    std::atomic<Route*> next{nullptr};
    /// Null until a launch needs it.
    std::atomic<LoadedCode*> code{nullptr};
    /// Its code has left the cache.
    std::atomic<bool> is_lost{false};

    /// The time at which the service wants to hear of it, or 0 if it does not.
    std::atomic<uint64_t> report_ns;
    /// It has yet to meet the code that it took over from.
    std::atomic<bool> is_unproven;
    /// Set while there is a contest.
    std::atomic<LoadedCode*> rival{nullptr};
    /// Launches of up to this many work-items have lately been too short to be worth the clock.
    std::atomic<uint64_t> brief_items{0};
    /// What all of its launches have kept. It is the last of `commons`, if there has been a launch.
    std::atomic<const Promises*> common{nullptr};

    bool awaits_reply = false;
    /// The last of `commons` that the service has been asked about.
    const Promises* reported = nullptr;
    std::deque<Promises> commons;
    Contest contest;

    /// These change, so they keep away from the lines that every launch reads.
    alignas(ALIGNMENT) std::atomic<uint64_t> nanoseconds{0};
    std::atomic<uint64_t> launches{0};
};

}  // namespace weftcl::client
