#include "support/sync.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ctime>

namespace weftcl {

constexpr uint64_t NS_PER_SECOND = 1'000'000'000;
constexpr int LOCK_SPINS = 400;
constexpr int32_t FIRST_GENERATION = 2;

std::atomic<int32_t> Mutex::held_mark_{FIRST_GENERATION};

struct ForkCounter {
    /// It is registered first, so that the child's other handlers see the new generation.
    [[gnu::constructor(101)]] static void install() {
        pthread_atfork(nullptr, nullptr, [] { Mutex::held_mark_ += 2; });
    }
};

int32_t fork_generation() { return Mutex::held_mark_.load(std::memory_order_relaxed); }

bool is_forked_child() { return fork_generation() != FIRST_GENERATION; }

static uint64_t read_clock(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

uint64_t now_ns() { return read_clock(CLOCK_MONOTONIC); }

uint64_t process_ns() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

void sleep_on(const std::atomic<int32_t>& word, int32_t seen, uint64_t patience_ns) {
    timespec patience{time_t(patience_ns / NS_PER_SECOND), long(patience_ns % NS_PER_SECOND)};
    syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, seen,
            patience_ns == FOREVER ? nullptr : &patience, nullptr, 0);
}

void wake_all(const std::atomic<int32_t>& word) {
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

void Mutex::wake_one() { syscall(SYS_futex, &word_, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0); }

void Mutex::lock_slowly() {
    for (int spin = 0; spin < LOCK_SPINS; spin++) {
        relax();
        if (seems_free() && try_lock()) return;
    }
    int32_t mark = fork_generation();
    // Any other mark than this process's was left by a thread that a fork has taken away.
    while ((word_.exchange(mark | HAS_SLEEPER, std::memory_order_acquire) & ~HAS_SLEEPER) == mark)
        sleep_on(word_, mark | HAS_SLEEPER);
}

}  // namespace weftcl
