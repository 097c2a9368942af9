#include "support/settings.h"

#include <unistd.h>

#include <climits>

#include "support/text.h"

namespace weftcl {
namespace {

constexpr uint64_t MAX_COUNT = 999'999'999;

std::string_view raw(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

void ignore(const char* name, std::string_view allowed) {
    say(format("{}={} is ignored, because it must be {}", name, trim(raw(name)), allowed));
}

/// The first of `words` names the default, for which the result is empty.
std::string choice(const char* name, std::initializer_list<std::string_view> words,
                   std::string_view allowed) {
    std::string_view value = trim(raw(name));
    if (value.empty() || value == *words.begin()) return "";
    if (contains(words, value)) return std::string(value);
    ignore(name, allowed);
    return "";
}

void read_count(const char* name, uint64_t& count, bool (*is_allowed)(uint64_t),
                std::string_view allowed) {
    if (trim(raw(name)).empty()) return;
    if (auto number = parse_number(raw(name)); number && is_allowed(*number))
        count = *number;
    else
        ignore(name, allowed);
}

/// The program may change its folder later, and the service has another.
std::string absolute(std::string_view path) {
    return path.empty() || path[0] == '/' ? std::string(path)
                                          : format("{}/{}", working_folder(), path);
}

std::string program_in(const char* name) {
    std::string path = absolute(raw(name));
    if (path.empty() || access(path.c_str(), X_OK) == 0) return path;
    ignore(name, "the path of a program");
    return "";
}

Settings read_settings() {
    Settings read;
    read.log = choice("WEFTCL_LOG", {"", "errors"}, "errors");
    read.check = choice("WEFTCL_CHECK", {"0", "1", "races"}, "0, 1 or races");
    read.check_ignore = trim(raw("WEFTCL_CHECK_IGNORE"));
    read.check_log = raw("_WEFTCL_CHECK_LOG");
    read.specialize = choice("WEFTCL_SPECIALIZE", {"1", "0", "always"}, "0, 1 or always");
    read.is_under_run = !raw("_WEFTCL_RUN").empty();
    read.as_gpu = !choice("WEFTCL_AS_GPU", {"0", "1"}, "0 or 1").empty();
    read.remarks = !choice("WEFTCL_REMARKS", {"0", "1"}, "0 or 1").empty();

    auto is_thread_count = [](uint64_t n) { return n >= 1 && n <= 1024; };
    auto is_width = [](uint64_t n) { return std::has_single_bit(n) && n <= 32; };
    auto is_count = [](uint64_t n) { return n <= MAX_COUNT; };
    const char* whole_number = "a whole number of up to 9 digits";
    read_count("WEFTCL_THREADS", read.threads, is_thread_count, "from 1 to 1024");
    read_count("WEFTCL_WIDTH", read.width, is_width, "a power of two up to 32");
    read_count("WEFTCL_CACHE_MIB", read.cache_mib, is_count, whole_number);
    read_count("WEFTCL_BUILD_SECONDS", read.build_seconds, is_count, whole_number);

    read.cache_dir = absolute(raw("WEFTCL_CACHE_DIR"));
    for (std::string_view folder : split(raw("WEFTCL_SHARED_CACHE"), ':'))
        read.shared_caches.push_back(absolute(folder));
    read.profile = absolute(raw("WEFTCL_PROFILE"));
    read.dump = absolute(raw("WEFTCL_DUMP"));
    read.python = program_in("WEFTCL_PYTHON");
    read.zig = program_in("WEFTCL_ZIG");
    read.cpu = trim(raw("WEFTCL_CPU"));
    return read;
}

}  // namespace

const Settings& settings() {
    static Immortal<Settings> read(read_settings());
    return *read;
}

std::string working_folder() {
    std::array<char, PATH_MAX> path{};
    return getcwd(path.data(), path.size()) ? path.data() : "";
}

}  // namespace weftcl
