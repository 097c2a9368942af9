// What the kernel functions share.
#pragma once

#include "core/kernel.h"

namespace weftcl::api {

const protocol::Argument& argument_of(const Kernel& kernel, cl_uint index);

}  // namespace weftcl::api
