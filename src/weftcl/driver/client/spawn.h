// Starting the service, so that the program cannot tell.
#pragma once

#include "support/basics.h"

namespace weftcl::client {

/// The installation's Python, or nothing. The one that is first on PATH may be another.
std::string find_python();

/// Starts the service with `socket` as its standard streams, and returns before Python has run.
/// The process is no child of this one, and has its own process group. Throws `Error`.
void spawn_service(const std::string& python, int socket);

}  // namespace weftcl::client
