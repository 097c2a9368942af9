// What Linux says about this process's share of the machine.
#pragma once

#include "support/basics.h"

namespace weftcl {

/// The start of a file of the kernel's, or nothing: which of them exist varies.
std::string read_system_file(const std::string& path, size_t limit = 8192);

/// The cores in the affinity mask, or fewer if a CPU quota would throttle that many threads.
unsigned usable_cores();
/// In these two, `root` stands in front of /proc and /sys.
unsigned limit_cores(uint64_t cores, const std::string& root);
uint64_t usable_memory(const std::string& root = "");

}  // namespace weftcl
