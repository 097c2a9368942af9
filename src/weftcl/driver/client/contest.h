// Settle by timing what the compiler could only guess: which of two codes is faster.
//
// That depends on the data, as when few lanes stay long in a loop. Both codes give the same bits,
// so they take turns at the work-groups of the program's own launches. Whole launches would not
// compare: those of a search differ a hundredfold.
#pragma once

#include "support/basics.h"

namespace weftcl::client {

class Contest {
public:
    /// A long shot is dismissed as soon as it is not ahead.
    explicit Contest(bool is_long_shot) : is_long_shot_(is_long_shot) {}

    /// Gives a run of work-groups its number as a trial, counted from 1, or 0 if it is to be none.
    uint32_t enter();
    static bool runs_rival(uint32_t trial);
    void finish(uint32_t trial, uint64_t items, uint64_t nanoseconds);
    /// Whether the rival is clearly faster, or nothing while the times leave that open.
    std::optional<bool> verdict() const;

private:
    struct Trial {
        double items = 0, nanoseconds = 0;
    };

    const bool is_long_shot_;
    /// One that has not ended has no items.
    std::vector<Trial> trials_;
    /// Over the pairs that have ended. A gain is the time that the rival saved beyond what it must.
    size_t pairs_ = 0;
    double gains_ = 0, squared_gains_ = 0, favourite_ns_ = 0;
};

}  // namespace weftcl::client
