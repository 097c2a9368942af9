// Cuts a range into CUDA's grids of blocks.
#pragma once

#include "devices/launch.h"

namespace weftcl::cuda {

inline constexpr uint64_t MAX_THREADS_DEEP = 64;

inline uint64_t items_in(const Size& size) {
    return saturating_multiply(saturating_multiply(size[0], size[1]), size[2]);
}

struct Grid {
    Size blocks, threads, first_group;
};

/// How a launch runs through one of its code's entries.
struct Layout {
    /// For the launch block's header.
    Size local_size;
    SmallVector<Grid, 1> grids;
};

/// `units` is the number of multiprocessors. Throws if the range needs too many grids.
Layout lay_out(const Range& range, const protocol::Code& code, const protocol::Entry& entry,
               uint64_t units);

/// Divisors of the size that fill the warps best, and then the largest.
Size dividing_local_size(const Size& size, uint64_t units);

}  // namespace weftcl::cuda
