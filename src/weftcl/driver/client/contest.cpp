#include "client/contest.h"

namespace weftcl::client {
namespace {

constexpr uint32_t MAX_LAUNCHES = 256;
constexpr size_t LEAST_PAIRS = 3;
constexpr double LEAST_GAIN = 0.1;
constexpr double STANDARD_ERRORS = 3;
constexpr double MAX_LOSS_NS = 50e6;

}  // namespace

uint32_t Contest::enter(const Size& global_size) {
    if (launches_++ == 0) size_ = global_size;
    // Launches may overlap, so the rival gets more of them only as it proves harmless.
    if (global_size != size_ || times_.size() >= 2 + 6 * gains().size()) return 0;
    times_.push_back(0);
    return times_.size();
}

/// The Thue-Morse sequence, which falls in step with no cycle of passes.
bool Contest::runs_rival(uint32_t trial) { return std::popcount(trial - 1) % 2 == 1; }

void Contest::finish(uint32_t trial, uint64_t nanoseconds) {
    times_[trial - 1] = std::max<uint64_t>(nanoseconds, 1);
}

std::vector<double> Contest::gains() const {
    std::vector<double> gains;
    for (uint32_t first = 0; first + 1 < times_.size(); first += 2) {
        uint64_t favourite = times_[first], rival = times_[first + 1];
        if (runs_rival(first + 1)) std::swap(favourite, rival);
        if (favourite && rival)
            gains.push_back((1 - LEAST_GAIN) * double(favourite) - double(rival));
    }
    return gains;
}

std::optional<bool> Contest::verdict() const {
    std::vector<double> all = gains();
    double count = double(all.size()), sum = 0, squares = 0;
    for (double gain : all) sum += gain;
    if (sum < -MAX_LOSS_NS) return false;
    if (all.size() >= LEAST_PAIRS) {
        double mean = sum / count;
        for (double gain : all) squares += (gain - mean) * (gain - mean);
        double variance_of_mean = squares / (count - 1) / count;
        if (mean * mean >= STANDARD_ERRORS * STANDARD_ERRORS * variance_of_mean) return mean > 0;
    }
    return launches_ > MAX_LAUNCHES ? std::optional(false) : std::nullopt;
}

}  // namespace weftcl::client
