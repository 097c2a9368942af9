// The driver's own threads, and calls into the program.
#pragma once

#include <pthread.h>

#include "support/interrupts.h"

namespace weftcl {

/// Starts a detached thread that takes none of the program's signals. False if the system refuses.
///
/// The function must return once it has been idle for `IDLE_THREAD_NS`: a process whose own threads
/// have all called `pthread_exit` ends only when ours have.
bool start_thread(const char* name, std::function<void()> function);

inline constexpr uint64_t IDLE_THREAD_NS = 2'000'000'000;

/// Defers `pthread_cancel` of the calling thread until the scope ends. A thread that was cancelled
/// inside the driver would leave its locks held and its commands half run.
class [[nodiscard]] Uncancellable : Pinned {
public:
    Uncancellable() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
    ~Uncancellable() { pthread_setcancelstate(before_, &before_); }

private:
    int before_ = PTHREAD_CANCEL_ENABLE;
};

/// Calls a function of the program's, in a frame where the stack seems to end.
///
/// The function may end its thread, as Python does with a callback that comes too late. The
/// system's unwinder must then not reach our frames, which belong to an unwinder of our own.
template <class... Parameters>
[[gnu::noinline]] void call_program(void (*function)(Parameters...),
                                    std::type_identity_t<Parameters>... arguments) {
#if defined(__x86_64__)
    __asm__ volatile(".cfi_undefined rip" ::: "memory");
#else
    __asm__ volatile(".cfi_undefined x30" ::: "memory");
#endif
    function(arguments...);
    __asm__ volatile("" ::: "memory");  // A tail call would leave no frame.
}

}  // namespace weftcl
