// What the image functions share.
#pragma once

#include "core/memory.h"

namespace weftcl::api {

/// Refuses a buffer.
Ref<Memory> find_image(cl_mem handle);

}  // namespace weftcl::api
