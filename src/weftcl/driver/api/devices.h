// What device queries and partitioning share.
#pragma once

#include "core/device.h"

namespace weftcl::api {

/// 0 if the device cannot be partitioned.
cl_uint max_parts(const Device& device);

}  // namespace weftcl::api
