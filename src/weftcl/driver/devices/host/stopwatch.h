// The running time of a launch, which earns its kernel better code.
#pragma once

#include "support/sync.h"

namespace weftcl::host {

/// Time in which no thread of the process ran is left out: the core was with the compiler or with
/// another program, or a container's quota was used up.
class Stopwatch {
public:
    /// The processor's clock may lag by this much: some systems advance it only at each tick.
    static constexpr uint64_t TICK_NS = 10'000'000;

    /// A brief launch would notice the system call, and could not tell its result from a tick.
    explicit Stopwatch(bool may_be_long)
        : started_at_(now_ns()), used_before_(may_be_long ? process_ns() : FOREVER) {}

    uint64_t elapsed_ns() const {
        uint64_t passed = now_ns() - started_at_;
        if (passed <= TICK_NS || used_before_ == FOREVER) return passed;
        return std::min(passed, process_ns() - used_before_ + TICK_NS);
    }

private:
    uint64_t started_at_, used_before_;
};

}  // namespace weftcl::host
