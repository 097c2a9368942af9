// What Linux says about this process's share of the machine.
#pragma once

#include "support/basics.h"

namespace weftcl {

/// The start of a file of the kernel's, or nothing: which of them exist varies.
std::string read_system_file(const std::string& path, size_t limit = 8192);
/// The number in such a file, without any K behind it, or 0.
uint64_t read_system_number(const std::string& path);

/// The largest cache of the first processor.
struct Cache {
    uint64_t bytes = 0;
    uint32_t line_bytes = 64;
    unsigned sharers = 1;

    /// What so many threads can keep in theirs. A virtual machine sees all of a server's cache, but
    /// shares it with others.
    uint64_t bytes_for(unsigned threads) const {
        uint64_t share = uint64_t(std::max(2U, threads)) * (16 << 20);
        return bytes ? std::min(share, bytes * divide_up(threads, sharers)) : share;
    }
};
const Cache& last_cache();

/// The cores in the affinity mask, or fewer if a CPU quota would throttle that many threads.
unsigned usable_cores();
/// In these two, `root` stands in front of /proc and /sys.
unsigned limit_cores(uint64_t cores, const std::string& root);
uint64_t usable_memory(const std::string& root = "");

}  // namespace weftcl
