// The pool's threads: how they start, sleep, end, and wake on cores of their own.
#pragma once

#include <sched.h>

#include "support/basics.h"

namespace weftcl::host {

/// A worker's thread ends after a long sleep. The worker stays, and gets a new one when woken.
class Worker : Pinned {
public:
    using Loop = void (*)(Worker& worker);

    /// The worker has no thread yet. The caller holds the pool's lock.
    static Worker& add(Loop loop, unsigned index);
    /// Call this in a forked child, which has none of the threads.
    static void forget_all();
    /// Whether another worker is awake on the calling thread's core.
    static bool shares_callers_core();
    /// A thread of the program calls this when it queues a command or waits for one.
    static void note_program(bool is_awake);
    /// Whether another worker is awake on the core where the program is, and the caller is not.
    static bool has_colleague_behind_program();
    /// Wakes a list of workers. Gives the list of those for which the system refused a thread.
    static Worker* wake(Worker* sleepers);

    // The worker's own thread calls these three.
    void note_core();
    /// Call this before the worker can be found in a list of sleepers.
    void get_sleepy();
    /// Returns false if the thread is to end.
    bool sleep();

    const unsigned index;
    Worker* next_sleeper = nullptr;

private:
    enum State : int32_t { WITHOUT_THREAD, ASLEEP, WAKING, AWAKE };

    Worker(Loop loop, unsigned index) : index(index), loop_(loop) {}
    static bool has_colleague_on(int core);
    void steer(cpu_set_t& busy, int wakers_core);
    bool start();

    const Loop loop_;
    Worker* older_ = nullptr;
    std::atomic<int32_t> state_{WITHOUT_THREAD};
    /// The core on which it was last seen or is about to wake, or -1 while it sleeps.
    std::atomic<int> busy_core_{-1};
    pid_t thread_ = 0;
    int last_core_ = 0;
    bool is_steered_ = false;
    /// Its affinity before it was steered.
    cpu_set_t allowed_{};
};

}  // namespace weftcl::host
