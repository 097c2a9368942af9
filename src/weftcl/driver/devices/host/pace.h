// How many threads a launch is worth, by the time that its code took in earlier launches.
#pragma once

#include <cmath>

#include "client/loaded_code.h"

namespace weftcl::host {

/// Each thread costs a launch about this long, for the pool's lock and for data that changes cores.
inline constexpr uint64_t JOINING_NS = 2'000;

/// The time on one thread, or nothing for code that has not been timed.
inline std::optional<float> expected_ns(const client::LoadedCode& code, uint64_t items) {
    float each = code.item_ns.load(std::memory_order_relaxed);
    return each > 0 ? std::optional(each * float(items)) : std::nullopt;
}

/// `work_ns / n + n * JOINING_NS` is least for this n.
inline unsigned threads_worth(float work_ns, unsigned most) {
    return unsigned(std::clamp(std::sqrt(work_ns / JOINING_NS), 1.0F, float(most)));
}

/// Long launches may alternate with brief ones, so the estimate rises at once and falls by halves.
/// Other cores keep it in their caches, so small changes are not written.
inline void note_pace(const client::LoadedCode& code, uint64_t items, uint64_t work_ns) {
    float before = code.item_ns.load(std::memory_order_relaxed);
    float now = std::max(float(work_ns) / float(items), before / 2);
    if (std::abs(now - before) > before / 4) code.item_ns.store(now, std::memory_order_relaxed);
}

}  // namespace weftcl::host
