#include "devices/host/grouping.h"

namespace weftcl::host {
namespace {

/// Enough to even out uneven work.
constexpr uint64_t GROUPS_PER_THREAD = 8;
constexpr uint64_t MAX_FREE_ITEMS = 4096;
/// A kernel that looks at its group was written for a GPU, and sizes its local arrays for one.
constexpr uint64_t MAX_CHOSEN_ITEMS = 256;

uint64_t items_wanted(const Size& global_size, uint64_t threads, uint64_t most) {
    return std::min(most, volume(global_size) / (GROUPS_PER_THREAD * threads));
}

/// The divisor up to `limit` that wastes the smallest share of its lanes.
uint64_t best_divisor(uint64_t number, uint64_t limit, uint64_t width) {
    uint64_t best = 1;
    for (uint64_t n = std::min(number, limit); n > 1; n--) {
        if (number % n) continue;
        if (n % width == 0) return n;
        if (best == 1 || n * round_up(best, width) > best * round_up(n, width)) best = n;
    }
    return best;
}

}  // namespace

Size free_local_size(const Size& global_size, const Size& tile, uint64_t threads) {
    uint64_t tiles = items_wanted(global_size, threads, MAX_FREE_ITEMS) / volume(tile);
    Size sizes;
    for (size_t d = 0; d < 3; d++) {
        uint64_t taken = 1;
        if (tiles > 1 && global_size[d] > tile[d]) {
            uint64_t across = divide_up(global_size[d], tile[d]);
            taken = divide_up(across, divide_up(across, tiles));
            tiles /= taken;
        }
        sizes[d] = std::min(taken * tile[d], global_size[d]);
    }
    return sizes;
}

Size spread_local_size(const Size& global_size, const Size& tile, uint64_t threads) {
    Size sizes = free_local_size(global_size, tile, threads);
    if (volume(global_size) >= GROUPS_PER_THREAD * threads * volume(tile)) return sizes;
    std::array<size_t, 3> thinnest_first{0, 1, 2};
    for (size_t i : {0, 1, 0})
        if (tile[thinnest_first[i]] > tile[thinnest_first[i + 1]])
            std::swap(thinnest_first[i], thinnest_first[i + 1]);
    for (size_t d : thinnest_first) {
        Size counts;
        for (size_t e = 0; e < 3; e++) counts[e] = divide_up(global_size[e], sizes[e]);
        if (volume(counts) >= threads) break;
        sizes[d] = divide_up(global_size[d], divide_up(threads, volume(counts) / counts[d]));
    }
    return sizes;
}

Size dividing_local_size(const Size& global_size, uint64_t width, uint64_t threads) {
    uint64_t items = std::max(width, items_wanted(global_size, threads, MAX_CHOSEN_ITEMS));
    uint64_t x = best_divisor(global_size[0], items, width);
    uint64_t y = best_divisor(global_size[1], items / x, 1);
    return {x, y, best_divisor(global_size[2], items / (x * y), 1)};
}

}  // namespace weftcl::host
