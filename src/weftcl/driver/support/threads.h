// The driver's own threads, and the program's interrupts.
#pragma once

#include "support/basics.h"

namespace weftcl {

/// Starts a detached thread that takes none of the program's signals. False if the system refuses.
///
/// The function must return once it has been idle for `IDLE_THREAD_NS`: a process whose own threads
/// have all called `pthread_exit` ends only when ours have.
bool start_thread(const char* name, std::function<void()> function);

inline constexpr uint64_t IDLE_THREAD_NS = 1'000'000'000;

/// Lets Ctrl-C end a long wait on the main thread of a Python program, whose signal handlers run
/// only once the call has returned. On any other thread, and in any other program, it does nothing.
///
/// Make one for the wait, sleep for at most `SLICE_NS` at a time, and ask `happened` in between.
class Interrupts : Pinned {
public:
    static constexpr uint64_t SLICE_NS = 50'000'000;

    /// Whether the calling thread is such a main thread.
    static bool apply();
    bool happened();
};

}  // namespace weftcl
