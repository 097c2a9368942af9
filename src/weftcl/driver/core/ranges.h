// Checks the range of a launch.
#pragma once

#include "devices/processor.h"

namespace weftcl {

/// Each array is null, or has `dimensions` sizes. A global size that is not given counts as 0.
Range read_range(cl_uint dimensions, const size_t* offset, const size_t* global_size,
                 const size_t* local_size, const protocol::Kernel& kernel, Processor& processor);

}  // namespace weftcl
