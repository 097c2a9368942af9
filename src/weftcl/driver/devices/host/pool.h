// The threads that run commands.
#pragma once

#include "devices/host/graph.h"

namespace weftcl::host {

/// Sets nodes on their way, and with them all that they unblock without having work to do.
void dispatch(Unblocked& unblocked);

/// Runs what `goal` needs, or sleeps. False if Ctrl-C has ended the wait.
bool help_until_ended(Node& goal);

}  // namespace weftcl::host
