// Locks, waiting and time.
#pragma once

#include "support/basics.h"

namespace weftcl {

/// CLOCK_MONOTONIC.
uint64_t now_ns();
/// The processor time of all the threads of this process. Unlike `now_ns`, it takes a system call.
uint64_t process_ns();

inline constexpr uint64_t FOREVER = UINT64_MAX;

/// For the body of a spin loop.
inline void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("isb");
#endif
}

/// Sleeps while `word` holds `seen`. It may return early, as it does after a signal handler.
void sleep_on(const std::atomic<int32_t>& word, int32_t seen, uint64_t patience_ns = FOREVER);
void wake_all(const std::atomic<int32_t>& word);

/// Changes in the child of each fork, where only the forking thread goes on.
int32_t fork_generation();
bool is_forked_child();

/// A lock that spins briefly before it sleeps. It is not recursive, and needs no destructor.
///
/// In a forked child, a lock that was held at the fork counts as free. So no call there hangs, but
/// data that the child must find whole needs `pthread_atfork` as well.
class Mutex : Pinned {
public:
    bool try_lock() {
        int32_t free = 0;
        return word_.compare_exchange_strong(free, held_mark_.load(std::memory_order_relaxed),
                                             std::memory_order_acquire, std::memory_order_relaxed);
    }
    /// Many threads can ask this without taking the line from each other.
    bool seems_free() const { return word_.load(std::memory_order_relaxed) == 0; }
    void lock() {
        if (!try_lock()) lock_slowly();
    }
    void unlock() {
        if (word_.exchange(0, std::memory_order_release) & HAS_SLEEPER) wake_one();
    }

private:
    friend int32_t fork_generation();
    friend struct ForkCounter;
    static constexpr int32_t HAS_SLEEPER = 1;
    static std::atomic<int32_t> held_mark_;

    void lock_slowly();
    void wake_one();

    std::atomic<int32_t> word_{0};
};

/// Holds a mutex until the scope ends.
class [[nodiscard]] Lock : Pinned {
public:
    explicit Lock(Mutex& mutex) : mutex_(mutex) { mutex.lock(); }
    ~Lock() { mutex_.unlock(); }

private:
    Mutex& mutex_;
};

/// Lets go of a held mutex until the scope ends.
class [[nodiscard]] Unlock : Pinned {
public:
    explicit Unlock(Mutex& mutex) : mutex_(mutex) { mutex.unlock(); }
    ~Unlock() { mutex_.lock(); }

private:
    Mutex& mutex_;
};

/// A condition variable. A wait may end early, so test the condition in a loop.
class Condition : Pinned {
public:
    void wait(Mutex& held, uint64_t patience_ns = FOREVER) {
        int32_t seen = changes_.load(std::memory_order_relaxed);
        Unlock unlock(held);
        sleep_on(changes_, seen, patience_ns);
    }
    void notify_all() {
        changes_.fetch_add(1, std::memory_order_relaxed);
        wake_all(changes_);
    }

private:
    std::atomic<int32_t> changes_{0};
};

}  // namespace weftcl
