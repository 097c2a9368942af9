#include "debugging/crashes.h"

#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

#include <csignal>

#include "debugging/watched_kernel.h"
#include "support/settings.h"
#include "support/sync.h"

namespace weftcl::debugging {
namespace {

constexpr uint64_t PATIENCE_NS = 1'000'000'000;

std::array<struct sigaction, NSIG> earlier_actions;
std::atomic<bool> misses_gpu{false};

/// A `thread_local` of a loaded library may be allocated on its first use, even in a handler.
pthread_key_t transfer_key() {
    static const pthread_key_t made = [] {
        pthread_key_t key = 0;
        pthread_key_create(&key, nullptr);
        return key;
    }();
    return made;
}

/// This is `say` for a signal handler, which must not allocate.
template <class... Parts> void say_safely(const Parts&... parts) {
    auto piece = [](std::string_view text) {
        return iovec{const_cast<char*>(text.data()), text.size()};
    };
    std::array pieces{piece("weftcl: "), piece(parts)..., piece("\n")};
    [[maybe_unused]] ssize_t written = writev(STDERR_FILENO, pieces.data(), pieces.size());
}

void suggest_as_gpu() {
    if (misses_gpu.exchange(false))
        say_safely(
            "the program asked for a GPU, and WeftCL has none on this machine; "
            "`weftcl run --as-gpu` offers it the CPU device as one");
}

/// Several threads often fault at once, and none may end the process before one has spoken.
std::atomic<int32_t> has_started{0}, has_spoken{0};

template <class... Parts> void say_once(const Parts&... parts) {
    if (has_started.exchange(1)) return sleep_on(has_spoken, 0, PATIENCE_NS);
    say_safely(parts...);
    has_spoken = 1;
    wake_all(has_spoken);
}

void name_kernel(int number, const WatchedKernel& kernel) {
    const char* cause = number == SIGSEGV || number == SIGBUS ? "a bad memory access"
                        : number == SIGFPE                    ? "an arithmetic fault"
                                                              : "an illegal instruction";
    const char* advice = settings().check.empty()
                             ? "run the program with `weftcl run --check` to find the line"
                             : "build it with -g, and run it in gdb to find the line";
    say_once("kernel ", kernel.name, " crashed with ", cause, "; ", advice);
}

void on_signal(int number, siginfo_t* info, void* context) {
    bool is_fault = info->si_code > 0;  // Otherwise a process has sent it.
    if (number == SIGABRT)
        suggest_as_gpu();
    else if (const WatchedKernel* kernel = is_fault ? WatchedKernel::current() : nullptr)
        name_kernel(number, *kernel);
    else if (is_fault && pthread_getspecific(transfer_key()))
        say_once(
            "a read or write of a buffer or image crashed; its host pointer is wrong, has been "
            "freed, or has fewer bytes than the command transfers");

    const struct sigaction& earlier = earlier_actions[number];
    if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
        sigaction(number, &earlier, nullptr);
        if (!is_fault) raise(number);  // A fault comes again by itself.
    } else if (earlier.sa_flags & SA_SIGINFO) {
        earlier.sa_sigaction(number, info, context);
    } else {
        earlier.sa_handler(number);
    }
}

bool intercept(std::initializer_list<int> numbers) {
    for (int number : numbers) {
        struct sigaction& earlier = earlier_actions[number];
        sigaction(number, nullptr, &earlier);
        struct sigaction ours = earlier;  // The earlier handler keeps its mask and its flags.
        ours.sa_sigaction = on_signal;
        ours.sa_flags |= SA_SIGINFO | SA_ONSTACK;
        sigaction(number, &ours, nullptr);
    }
    return true;
}

}  // namespace

void explain_crashes() {
    transfer_key();  // The handler must not be the first to call this.
    [[maybe_unused]] static const bool is_done = intercept({SIGSEGV, SIGBUS, SIGFPE, SIGILL});
}

WatchedTransfer::WatchedTransfer() {
    pthread_setspecific(transfer_key(), this);
    explain_crashes();
}

WatchedTransfer::~WatchedTransfer() { pthread_setspecific(transfer_key(), nullptr); }

void note_device_request(bool has_missed_gpu) {
    if (!settings().is_under_run) return;
    misses_gpu = has_missed_gpu;
    if (!has_missed_gpu) return;
    // A C++ program aborts on an exception that it does not catch.
    [[maybe_unused]] static const bool is_done =
        intercept({SIGABRT}) && std::atexit(suggest_as_gpu);
}

}  // namespace weftcl::debugging
