// Settle by timing what the compiler could only guess: which of two widths is faster.
//
// That depends on the data, as when few lanes stay long in a loop. Both codes give the same bits,
// so the program's own launches can try them, in pairs.
#pragma once

#include "support/basics.h"

namespace weftcl::client {

class Contest {
public:
    /// Gives the launch's number as a trial, counted from 1, or 0 if it is not to be one.
    uint32_t enter(const Size& global_size);
    static bool runs_rival(uint32_t trial);
    void finish(uint32_t trial, uint64_t nanoseconds);
    /// Whether the rival is clearly faster, or nothing while the times leave that open.
    std::optional<bool> verdict() const;

private:
    /// For each pair that has ended, the time that the rival saved beyond what it must.
    std::vector<double> gains() const;

    Size size_{};
    uint32_t launches_ = 0;
    /// By trial. One that has not ended has 0.
    std::vector<uint64_t> times_;
};

}  // namespace weftcl::client
