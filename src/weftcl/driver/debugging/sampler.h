// Finds where kernels spend their time, by interrupting the threads that are running one.
#pragma once

#include "debugging/watched_kernel.h"

namespace weftcl::debugging {

/// For the calling thread. No signal reaches it once `stop_sampling` has returned.
void start_sampling(WatchedKernel& kernel);
void stop_sampling(WatchedKernel& kernel);

/// Writes the samples that have been gathered to the profile.
void flush_samples();

}  // namespace weftcl::debugging
