// Chooses among the entries of a kernel's code by timing the program's own launches.
//
// All entries give the same results. Which is fastest depends on the size of the launch, so each
// power of two of work-items is tuned by itself.
#pragma once

#include "support/sync.h"

namespace weftcl::cuda {

class Tuner : Pinned {
public:
    struct Pick {
        size_t entry;
        /// The launch should be timed, and its time given to `record`.
        bool is_trial;
    };

    /// The first entry is the likeliest to win, and the last is the simplest.
    explicit Tuner(size_t entries) : entries_(entries) {}

    Pick pick(uint64_t items);
    /// Once this holds, `pick` asks for no trial.
    bool is_settled(uint64_t items) const;
    void record(uint64_t items, size_t entry, uint64_t nanoseconds);

private:
    struct Score {
        unsigned begun = 0, ended = 0;
        uint64_t best_ns = UINT64_MAX;
    };
    using Scores = std::vector<Score>;

    size_t leader(const Scores& scores) const;
    bool needs_trial(const Scores& scores, size_t entry) const;

    const size_t entries_;
    /// By the bit width of the number of work-items: the winner plus one, or 0.
    std::atomic<uint8_t> winners_[65]{};
    Mutex mutex_;
    std::map<unsigned, Scores> scores_;
};

}  // namespace weftcl::cuda
