// Code that was built with -g. Debuggers and `perf` know only libraries that come from a file.
#pragma once

#include "generated/messages.h"

namespace weftcl::client {

/// Writes the image and its unnamed sources to `code.debug_path`'s folder, and opens the image with
/// `dlopen`. If that fails, it says why and gives null.
void* open_for_debuggers(const protocol::Code& code);

}  // namespace weftcl::client
