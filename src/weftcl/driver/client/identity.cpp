#include "client/identity.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>

#include <climits>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "client/digest.h"
#include "client/files.h"
#include "generated/opencl.h"
#include "support/machine.h"
#include "support/settings.h"
#include "support/text.h"

namespace weftcl::client {
namespace {

constexpr size_t VERSION_DIGITS = 12;
constexpr std::array COMPILER_FOLDERS = {"compiler", "protocol", "service", "_built"};

std::array<char, PATH_MAX> library_path;

/// This runs at load time, while a relative name still means what it meant to the loader.
[[gnu::constructor]] void find_library() {
    Dl_info library{};
    if (!dladdr(&library_path, &library) || !realpath(library.dli_fname, library_path.data()))
        library_path[0] = '\0';
}

std::string find_package() {
    std::string_view path = library_path.data();
    for (int level = 0; level < 2; level++) path = path.substr(0, path.rfind('/'));
    return std::string(path);
}

bool is_part_of_compiler(std::string_view name) {
    return !name.starts_with('.') && !name.starts_with("libweftcl") && name != "__pycache__" &&
           name != "python";
}

void list_file_times(const std::string& path, std::vector<std::string>& lines) {
    std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
    while (dirent* entry = folder ? readdir(folder.get()) : nullptr) {
        struct stat status{};
        const char* name = entry->d_name;
        if (!is_part_of_compiler(name) || fstatat(dirfd(folder.get()), name, &status, 0)) continue;
        if (S_ISDIR(status.st_mode))
            list_file_times(format("{}/{}", path, name), lines);
        else
            lines.push_back(format("{} {} {}.{}\n", name, status.st_size, status.st_mtim.tv_sec,
                                   status.st_mtim.tv_nsec));
    }
}

/// A wheel has a stamp. A checkout is edited, so its files are looked at.
std::string state_of_compiler() {
    if (auto stamp = read_file(package_folder() + "/_built/stamp")) return *stamp;
    std::vector<std::string> lines;
    for (const char* name : COMPILER_FOLDERS)
        list_file_times(format("{}/{}", package_folder(), name), lines);
    std::sort(lines.begin(), lines.end());
    std::string state;
    for (const std::string& line : lines) state += line;
    return state;
}

#if defined(__x86_64__)

constexpr std::string_view TRIPLE = "x86_64-unknown-linux-gnu";

std::vector<std::string> describe_processor() {
    auto ask = [](unsigned leaf, unsigned part = 0) {
        std::array<unsigned, 4> words{};
        __get_cpuid_count(leaf, part, &words[0], &words[1], &words[2], &words[3]);
        return words;
    };
    auto [signature, unused, basic_c, basic_d] = ask(1);
    auto [parts, later_b, later_c, later_d] = ask(7);
    auto has = [](unsigned word, std::initializer_list<int> bits) {
        return std::all_of(bits.begin(), bits.end(), [&](int bit) { return word >> bit & 1; });
    };
    unsigned saved_state = 0;
    if (has(basic_c, {27})) __asm__("xgetbv" : "=a"(saved_state) : "c"(0) : "edx");

    // The levels of the x86-64 psABI, by the bits that tell them apart.
    bool is_v2 = has(basic_c, {0, 9, 13, 19, 20, 23});
    bool is_v3 = is_v2 && has(basic_c, {12, 22, 28, 29}) && has(later_b, {3, 5, 8}) &&
                 has(saved_state, {1, 2});
    bool is_v4 = is_v3 && has(later_b, {16, 17, 28, 30, 31}) && has(saved_state, {5, 6, 7});
    const char* level = is_v4 ? "x86-64-v4" : is_v3 ? "x86-64-v3" : is_v2 ? "x86-64-v2" : "x86-64";

    unsigned family = (signature >> 8 & 15) + (signature >> 20 & 255);
    unsigned model = (signature >> 4 & 15) | (signature >> 12 & 240);
    return {format("{} {}", family, model), level,
            format("{} {} {} {} {} {} {} {}", signature, basic_c, basic_d, later_b, later_c,
                   later_d, ask(7, 1)[0], saved_state)};
}

#else

constexpr std::string_view TRIPLE = "aarch64-unknown-linux-gnu";

std::vector<std::string> describe_processor() {
    auto part = read_system_file("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");
    return {format("{}", getauxval(AT_HWCAP)), "generic",
            format("{} {}", trim(part), getauxval(AT_HWCAP2))};
}

#endif

protocol::Target find_target() {
    if (!settings().cpu.empty()) return {std::string(TRIPLE), settings().cpu};
    return {std::string(TRIPLE), "native", describe_processor()};
}

}  // namespace

const std::string& package_folder() {
    static Immortal<std::string> folder(find_package());
    return *folder;
}

const std::string& driver_version() {
    auto state = [] {
        const char* skipped = std::getenv("WEFTCL_SKIP_PASSES");  // The compiler reads this itself.
        return hexadecimal(digest({state_of_compiler(), settings().zig, skipped ? skipped : ""}));
    };
    static Immortal<std::string> version(
        format("{}+{}", VERSION, state().substr(0, VERSION_DIGITS)));
    return *version;
}

const protocol::Target& host_target() {
    static Immortal<protocol::Target> target(find_target());
    return *target;
}

protocol::Mode mode() {
    using protocol::Specialize;
    const Settings& given = settings();
    return {.specialize = given.specialize.empty()  ? Specialize::when_hot
                          : given.specialize == "0" ? Specialize::never
                                                    : Specialize::always,
            .width = given.width ? std::optional(given.width) : std::nullopt,
            .is_checked = !given.check.empty(),
            .finds_races = given.check == "races"};
}

}  // namespace weftcl::client
