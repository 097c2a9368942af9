#include "support/machine.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <bit>

#include "support/text.h"

namespace weftcl {
namespace {

/// 0 for "max", -1 and nothing, which all mean that there is no limit.
uint64_t limit_in(std::string_view text) { return parse_number(text).value_or(0); }

/// This process's control group and all above it, each of which can set a limit.
std::vector<std::string> cgroup_folders(std::string_view controller, const std::string& root) {
    std::vector<std::string> folders;
    std::string lines = read_system_file(root + "/proc/self/cgroup");
    for (std::string_view line : split(lines, '\n')) {
        line.remove_prefix(line.find(':') + 1);
        std::string_view controllers = line.substr(0, line.find(':'));
        if (!controllers.empty() && !contains(split(controllers, ','), controller)) continue;
        // Version 1 may list "cpuacct,cpu" for a folder named "cpu,cpuacct". Each controller has
        // a link of its own name.
        std::vector<std::string_view> mounts{controllers};
        if (controllers.size() > controller.size()) mounts.push_back(controller);
        for (std::string_view mount : mounts) {
            folders.push_back(format("{}/sys/fs/cgroup/{}", root, mount));
            for (std::string_view step : split(line.substr(line.find(':') + 1), '/'))
                folders.push_back(format("{}/{}", folders.back(), step));
        }
    }
    return folders;
}

Cache describe_last_cache() {
    Cache cache;
    std::string largest;
    for (int level = 0; level < 5; level++) {
        std::string folder = format("/sys/devices/system/cpu/cpu0/cache/index{}", level);
        if (uint64_t bytes = read_system_number(folder + "/size") << 10; bytes > cache.bytes) {
            cache.bytes = bytes;
            largest = folder;
        }
    }
    if (largest.empty()) return cache;
    if (uint64_t line = read_system_number(largest + "/coherency_line_size"))
        cache.line_bytes = line;
    unsigned sharers = 0;
    for (char digit : read_system_file(largest + "/shared_cpu_map"))
        if (size_t bits = std::string_view("0123456789abcdef").find(digit); bits < 16)
            sharers += std::popcount(bits);
    cache.sharers = std::max(1U, sharers);
    return cache;
}

unsigned cores_in_affinity_mask() {
    cpu_set_t masks[8];  // One holds 1,024 cores.
    if (sched_getaffinity(getpid(), sizeof masks, masks) != 0) return 1;
    return CPU_COUNT_S(sizeof masks, masks);
}

}  // namespace

std::string read_system_file(const std::string& path, size_t limit) {
    std::string text(limit, '\0');
    int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return {};
    size_t size = 0;
    for (ssize_t got = 0; size < limit && (got = read(file, &text[size], limit - size)) > 0;)
        size += got;
    close(file);
    text.resize(size);
    return text;
}

uint64_t read_system_number(const std::string& path) {
    std::string text = read_system_file(path, 64);
    return parse_number(text.substr(0, text.find('K'))).value_or(0);
}

const Cache& last_cache() {
    static const Cache cache = describe_last_cache();
    return cache;
}

unsigned usable_cores() { return limit_cores(cores_in_affinity_mask(), ""); }

unsigned limit_cores(uint64_t cores, const std::string& root) {
    for (const std::string& folder : cgroup_folders("cpu", root)) {
        std::string text = read_system_file(folder + "/cpu.max");
        if (text.empty())
            text = read_system_file(folder + "/cpu.cfs_quota_us") + " " +
                   read_system_file(folder + "/cpu.cfs_period_us");
        std::vector<std::string_view> words = split(text, ' ');
        if (words.size() != 2) continue;
        uint64_t quota = limit_in(words[0]), period = limit_in(words[1]);
        if (quota && period) cores = std::min(cores, divide_up(quota, period));
    }
    return cores;
}

uint64_t usable_memory(const std::string& root) {
    uint64_t memory = uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
    for (const std::string& folder : cgroup_folders("memory", root))
        for (const char* name : {"/memory.max", "/memory.high", "/memory.limit_in_bytes"})
            if (uint64_t limit = limit_in(read_system_file(folder + name)))
                memory = std::min(memory, limit);
    return memory;
}

}  // namespace weftcl
