// Chooses work-group sizes where the program has left the choice, or the code cannot tell.
#pragma once

#include "support/basics.h"

namespace weftcl::host {

/// Long rows, in whole tiles. The result need not divide the global size.
Size free_local_size(const Size& global_size, const Size& tile, uint64_t threads);

/// For work-items that may take long: a thread that idles costs more than a tile half empty.
Size spread_local_size(const Size& global_size, const Size& tile, uint64_t threads);

/// The divisors that fill the vectors of dimension 0 best, and then the largest.
Size dividing_local_size(const Size& global_size, uint64_t width, uint64_t threads);

}  // namespace weftcl::host
