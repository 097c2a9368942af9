// Lays out a kernel's arguments for a launch, and finds what that launch can promise.
#pragma once

#include "core/kernel.h"

namespace weftcl {

/// It takes the arguments as they are now. Without work-items, it only keeps its place in a queue.
Command launch_command(Kernel& kernel, const Kernel::OnDevice& on, Processor& processor,
                       const Range& range);

}  // namespace weftcl
