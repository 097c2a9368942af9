#include "devices/cuda/tuner.h"

#include "generated/layouts.h"

namespace weftcl::cuda {
namespace {

using protocol::grid::FEWEST_TUNED_ITEMS;

constexpr unsigned TRIALS = 4;
/// An entry that twice loses by a quarter, and by this much more, is not tried again.
constexpr uint64_t NOISE_NS = 10'000;

}  // namespace

size_t Tuner::leader(const Scores& scores) const {
    auto is_faster = [](Score a, Score b) { return a.best_ns < b.best_ns; };
    auto fastest = std::min_element(scores.begin(), scores.end(), is_faster);
    // The simplest entry wins a draw.
    bool is_draw = scores.back().ended && scores.back().best_ns / 102 * 100 <= fastest->best_ns;
    return is_draw ? entries_ - 1 : fastest - scores.begin();
}

bool Tuner::needs_trial(const Scores& scores, size_t entry) const {
    Score score = scores[entry];
    bool has_lost =
        score.ended >= 2 && score.best_ns / 5 * 4 > scores[leader(scores)].best_ns + NOISE_NS;
    return score.begun < TRIALS && !has_lost;
}

bool Tuner::is_settled(uint64_t items) const {
    return entries_ == 1 || items < FEWEST_TUNED_ITEMS || winners_[std::bit_width(items)].load();
}

Tuner::Pick Tuner::pick(uint64_t items) {
    if (entries_ == 1 || items < FEWEST_TUNED_ITEMS) return {entries_ - 1, false};
    unsigned size = std::bit_width(items);
    if (uint8_t winner = winners_[size].load(std::memory_order_relaxed))
        return {winner - 1u, false};
    Lock lock(mutex_);
    Scores& scores = scores_.try_emplace(size, entries_).first->second;
    std::optional<size_t> next;
    for (size_t entry = 0; entry < entries_; entry++)
        if (needs_trial(scores, entry) && (!next || scores[entry].begun < scores[*next].begun))
            next = entry;
    if (next) {
        scores[*next].begun++;
        return {*next, true};
    }
    if (std::all_of(scores.begin(), scores.end(), [](Score s) { return s.begun == s.ended; }))
        winners_[size] = uint8_t(leader(scores) + 1);
    return {leader(scores), false};
}

void Tuner::record(uint64_t items, size_t entry, uint64_t nanoseconds) {
    Lock lock(mutex_);
    auto found = scores_.find(std::bit_width(items));
    Score& score = found->second[entry];
    score.ended++;
    score.best_ns = std::min(score.best_ns, nanoseconds);
}

}  // namespace weftcl::cuda
