#include "client/spawn.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <climits>
#include <csignal>

#include "client/files.h"
#include "client/identity.h"
#include "support/error.h"
#include "support/settings.h"

// Sanitizers take `clone` for `fork`, and leave this other name of it alone.
extern "C" int __clone(int (*function)(void*), void* stack, int flags, void* argument, ...);

namespace weftcl::client {
namespace {

constexpr char START[] =
    "import gc, sys; gc.disable(); sys.path.append(sys.argv[1]);"
    "from weftcl.service.importer import Importer; sys.meta_path.insert(0, Importer());"
    "from weftcl.service.main import serve; serve()";
constexpr size_t STACK_BYTES = 32 * 1024;
constexpr long CLOSE_RANGE = 436;

std::string_view parent_of(std::string_view path) { return path.substr(0, path.rfind('/')); }
std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::vector<std::string> candidates() {
    std::vector<std::string> paths{settings().python};
    // An installation that lies outside its interpreter's prefix has a note of it.
    paths.emplace_back(trim(read_file(package_folder() + "/_built/python").value_or("")));
    // <prefix>/lib/python3.N/site-packages/weftcl belongs to <prefix>/bin/python3.N. A folder of
    // the user's or of the administrator's has no such file, and belongs to the system's.
    std::string_view library = parent_of(parent_of(package_folder()));
    if (name_of(library).starts_with("python3"))
        for (std::string_view prefix : {parent_of(parent_of(library)), {"/usr/local"}, {"/usr"}})
            paths.push_back(format("{}/bin/{}", prefix, name_of(library)));
    std::array<char, PATH_MAX> host{};
    if (readlink("/proc/self/exe", host.data(), host.size() - 1) > 0 &&
        name_of(host.data()).starts_with("python3"))
        paths.emplace_back(host.data());
    return paths;
}

/// The two processes below share this one's memory, so they make nothing but system calls.
struct Birth {
    const char* const* arguments;
    const char* const* environment;
    int socket;
    cpu_set_t cores;
    int error;
    alignas(16) std::byte stacks[2][STACK_BYTES];
};

[[gnu::no_sanitize("address", "thread", "undefined")]] int become_service(void* argument) {
    Birth* birth = static_cast<Birth*>(argument);
    syscall(SYS_setpgid, 0, 0);  // Ctrl-C is the program's business.
    syscall(SYS_sched_setaffinity, 0, sizeof birth->cores, &birth->cores);
    for (int stream = 0; stream < 3; stream++) syscall(SYS_dup3, birth->socket, stream, 0);
    syscall(CLOSE_RANGE, 3, ~0U, 0);  // On an older kernel the service closes them itself.
    syscall(SYS_execve, birth->arguments[0], birth->arguments, birth->environment);
    birth->error = errno;
    return 1;
}

[[gnu::no_sanitize("address", "thread", "undefined")]] int leave_orphan(void* argument) {
    Birth* birth = static_cast<Birth*>(argument);
    int flags = CLONE_VM | CLONE_VFORK | SIGCHLD;
    if (__clone(become_service, birth->stacks[1] + STACK_BYTES, flags, birth) < 0)
        birth->error = errno;
    return 0;
}

/// A child that sends no signal when it ends is hidden from `wait`, but only until it execs. So
/// that child starts the service and ends at once.
void start_hidden(Birth& birth) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    void* stack = birth.stacks[0] + STACK_BYTES;
    int child = __clone(leave_orphan, stack, CLONE_VM | CLONE_VFORK, &birth);
    if (child < 0 && errno == EINVAL)  // QEMU's user mode makes only ordinary children.
        child = __clone(leave_orphan, stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &birth);
    if (child < 0)
        birth.error = errno;
    else
        waitpid(child, nullptr, __WALL);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

std::string find_python() {
    for (std::string& path : candidates())
        if (access(path.c_str(), X_OK) == 0) return std::move(path);
    return "";
}

void spawn_service(const std::string& python, int socket) {
    std::string packages(parent_of(package_folder())), zig = "WEFTCL_ZIG=" + settings().zig;
    std::array<const char*, 7> arguments{python.c_str(), "-I", "-S", "-c", START, packages.c_str()};
    std::vector<const char*> environment{zig.c_str()};
    for (char** entry = environ; entry && *entry; entry++) {
        std::string_view name(*entry, std::strcspn(*entry, "="));
        if (name != "LD_PRELOAD" && name != "LD_AUDIT" && name != "WEFTCL_ZIG")
            environment.push_back(*entry);
    }
    environment.push_back(nullptr);

    auto birth = std::make_unique_for_overwrite<Birth>();
    birth->arguments = arguments.data();
    birth->environment = environment.data();
    birth->socket = socket;
    birth->error = 0;
    CPU_ZERO(&birth->cores);  // The calling thread may be bound to one of the process's cores.
    sched_getaffinity(getpid(), sizeof birth->cores, &birth->cores);
    start_hidden(*birth);
    if (birth->error)
        fail(CL_OUT_OF_RESOURCES, "cannot start the compiler with {}: {}", python,
             std::strerror(birth->error));
}

}  // namespace weftcl::client
