// A fork does not copy the threads that run commands. So in the child, memory that a queued command
// could write may be half written. Such memory is lost, until the child overwrites all of it.
#pragma once

#include "devices/command.h"

namespace weftcl::host {

/// Throws if the command uses lost memory, unless it overwrites all of that.
void refuse_lost_memory(const Command& command);
/// Likewise for a map of SVM, whose command names no memory.
void refuse_lost_map(Storage& shared, uint64_t bytes, cl_bitfield flags);

/// Call these when a command enters a queue, and when it has ended.
void begin_writes(const Command& command);
void end_writes(const Command& command);

}  // namespace weftcl::host
