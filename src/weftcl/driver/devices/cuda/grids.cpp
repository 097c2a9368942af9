#include "devices/cuda/grids.h"

#include "generated/layouts.h"
#include "support/error.h"

namespace weftcl::cuda {
namespace {

using protocol::grid::MAX_BLOCKS;
using protocol::grid::MAX_FREE_THREADS;
using protocol::grid::WARP_SIZE;

constexpr uint64_t MOST_GRIDS = 1 << 17;
/// For each multiprocessor.
constexpr uint64_t FEW_BLOCKS = 8;

/// A grid in one dimension.
struct Stretch {
    uint64_t blocks, threads, first;
};
using Stretches = SmallVector<Stretch, 2>;

/// Fewer for a small range, so that it reaches every multiprocessor.
uint64_t threads_wanted(const Size& size, uint64_t units) {
    return std::clamp(std::bit_floor(items_in(size) / (2 * units)), WARP_SIZE, MAX_FREE_THREADS);
}

uint64_t largest_divisor(uint64_t number, uint64_t limit) {
    uint64_t divisor = std::clamp<uint64_t>(limit, 1, number);
    while (number % divisor) divisor--;
    return divisor;
}

/// For code that cannot tell how it is grouped, and uses the ids of the dimensions in `tile`.
Size free_local_size(const Range& range, const Size& tile, uint64_t units) {
    const Size& given = range.local_size;
    // A program that names a sensible shape may know which work-items share data.
    bool is_thin = (tile[1] || given[1] == 1) && (tile[2] || given[2] == 1);
    // One that names a few small groups gives each much work of its own, and wants them spread.
    bool is_sensible = volume(given) >= 2 * WARP_SIZE ||
                       items_in(range.global_size) <= volume(given) * units * FEW_BLOCKS;
    // But large groups in a small range would leave multiprocessors idle.
    uint64_t threads = threads_wanted(range.global_size, units);
    if (range.has_local_size() && is_thin && is_sensible && volume(given) <= threads) return given;
    Size most;
    for (size_t d = 0; d < 3; d++)
        most[d] = tile[d] ? std::bit_ceil(std::min(range.global_size[d], threads)) : 1;
    uint64_t across = std::min(most[0], WARP_SIZE), y = std::min(most[1], threads / across);
    uint64_t z = std::min({most[2], threads / (across * y), MAX_THREADS_DEEP});
    return {std::min(most[0], threads / (y * z)), y, z};
}

void refuse_endless(uint64_t grids) {
    if (grids > MOST_GRIDS)
        fail(CL_INVALID_GLOBAL_WORK_SIZE, "the range needs more than {} of CUDA's largest grids",
             MOST_GRIDS);
}

}  // namespace

Size dividing_local_size(const Size& size, uint64_t units) {
    uint64_t threads = threads_wanted(size, units), x = 1;
    uint64_t limit = std::min(size[0], size[1] == 1 && size[2] == 1 ? threads : 2 * WARP_SIZE);
    for (uint64_t n = 2; n <= limit; n++)
        if (n * round_up(x, WARP_SIZE) >= x * round_up(n, WARP_SIZE) && size[0] % n == 0) x = n;
    uint64_t y = largest_divisor(size[1], threads / x);
    return {x, y, largest_divisor(size[2], std::min(threads / (x * y), MAX_THREADS_DEEP))};
}

Layout lay_out(const Range& range, const protocol::Code& code, const protocol::Entry& entry,
               uint64_t units) {
    Size threads = entry.threads[0]         ? entry.threads
                   : code.free_tile         ? free_local_size(range, *code.free_tile, units)
                   : range.has_local_size() ? range.local_size
                                            : dividing_local_size(range.global_size, units);
    Layout layout;
    Stretches along[3];
    for (size_t d = 0; d < 3; d++) {
        uint64_t size = range.global_size[d];
        uint64_t local = layout.local_size[d] = threads[d] * entry.items[d];
        uint64_t whole = code.free_tile ? divide_up(size, local) : size / local;
        refuse_endless(whole / MAX_BLOCKS[d]);
        for (uint64_t first = 0; first < whole; first += MAX_BLOCKS[d])
            along[d].push_back({std::min(MAX_BLOCKS[d], whole - first), threads[d], first});
        // All blocks of a grid are alike, so smaller groups at the edges take grids of their own.
        if (whole * local < size) along[d].push_back({1, size - whole * local, whole});
    }
    refuse_endless(along[0].size() * along[1].size() * along[2].size());
    for (Stretch z : along[2])
        for (Stretch y : along[1])
            for (Stretch x : along[0])
                layout.grids.push_back({{x.blocks, y.blocks, z.blocks},
                                        {x.threads, y.threads, z.threads},
                                        {x.first, y.first, z.first}});
    return layout;
}

}  // namespace weftcl::cuda
