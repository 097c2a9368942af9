// Lays out a kernel's arguments for a launch, and finds what that launch can promise.
#pragma once

#include "core/kernel.h"

namespace weftcl {

/// Completes a launch that has only its range. It takes the arguments as they are now.
void bind_arguments(Launch& launch, Kernel& kernel, const Kernel::OnDevice& on,
                    Processor& processor);

}  // namespace weftcl
