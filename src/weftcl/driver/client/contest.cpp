#include "client/contest.h"

namespace weftcl::client {
namespace {

constexpr size_t LEAST_PAIRS = 3, MOST_PAIRS = 4096;
/// A program's first launches often have little to do, and say nothing of the later ones.
constexpr double LEAST_NS = 4e6;
constexpr double LEAST_GAIN = 0.1;
constexpr double STANDARD_ERRORS = 3;
constexpr double MAX_LOSS_NS = 50e6;

}  // namespace

uint32_t Contest::enter() {
    // Trials overlap, so the rival gets more of them only as it proves harmless.
    if (trials_.size() >= 2 + 6 * pairs_) return 0;
    trials_.emplace_back();
    return trials_.size();
}

/// The Thue-Morse sequence, which falls in step with no cycle of passes or of threads.
bool Contest::runs_rival(uint32_t trial) { return std::popcount(trial - 1) % 2 == 1; }

void Contest::finish(uint32_t trial, uint64_t items, uint64_t nanoseconds) {
    uint32_t index = trial - 1, partner = index ^ 1;
    trials_[index] = {double(items), double(nanoseconds)};
    if (partner >= trials_.size() || !trials_[partner].items) return;
    Trial favourite = trials_[index], rival = trials_[partner];
    if (runs_rival(trial)) std::swap(favourite, rival);
    double common = std::min(favourite.items, rival.items);
    double favourite_ns = favourite.nanoseconds * common / favourite.items;
    double gain = (1 - LEAST_GAIN) * favourite_ns - rival.nanoseconds * common / rival.items;
    pairs_++;
    gains_ += gain;
    squared_gains_ += gain * gain;
    favourite_ns_ += favourite_ns;
}

std::optional<bool> Contest::verdict() const {
    if (is_long_shot_ && gains_ < 0) return false;
    // A rival that takes twice as long is soon dismissed.
    if (-gains_ > std::clamp(favourite_ns_, LEAST_NS, MAX_LOSS_NS)) return false;
    bool is_over = pairs_ >= MOST_PAIRS;
    if (!is_over && (pairs_ < LEAST_PAIRS || favourite_ns_ < LEAST_NS)) return std::nullopt;
    double count = double(pairs_), mean = gains_ / count;
    double variance_of_mean = (squared_gains_ / count - mean * mean) / (count - 1);
    if (mean * mean >= STANDARD_ERRORS * STANDARD_ERRORS * variance_of_mean) return mean > 0;
    return is_over ? std::optional(false) : std::nullopt;
}

}  // namespace weftcl::client
