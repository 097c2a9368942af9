// Which compiler and which processor this is, found without running the compiler.
#pragma once

#include "generated/messages.h"

namespace weftcl::client {

// The folder of the `weftcl` package.
const std::string& package_folder();
// CL_DRIVER_VERSION. It changes whenever the compiler does.
const std::string& driver_version();
// The processor as this process sees it, which under Valgrind is not the machine's.
const protocol::Target& host_target();

}  // namespace weftcl::client
