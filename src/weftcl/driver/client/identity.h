// Which compiler and which processor this is, found without running the compiler.
#pragma once

#include "generated/messages.h"

namespace weftcl::client {

/// The folder of the `weftcl` package.
const std::string& package_folder();

/// CL_DRIVER_VERSION. It changes whenever the compiler does: clients key their caches on it, and
/// so do we.
const std::string& driver_version();

/// The processor as this process sees it. protocol/processor.py explains the form.
const protocol::Target& host_target();

/// The settings that decide which code a launch gets.
protocol::Mode mode();

}  // namespace weftcl::client
