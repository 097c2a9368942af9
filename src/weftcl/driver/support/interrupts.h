// Ctrl-C in a Python program, whose signal handlers run only once our call has returned.
#pragma once

#include "support/basics.h"

namespace weftcl {

/// Lets Ctrl-C end a long wait on the main thread of a Python program. On any other thread, and in
/// any other program, it does nothing.
///
/// Make one for the wait, and ask `happened` before each sleep of at most `SLICE_NS`.
class Interrupts : Pinned {
public:
    static constexpr uint64_t SLICE_NS = 50'000'000;

    ~Interrupts() {
        if (is_listening_) stop_listening();
    }

    /// Whether the calling thread is such a main thread.
    static bool apply();
    /// Whether Ctrl-C has come during any wait of this process.
    static bool ever_happened();

    /// True if the wait should fail. The program then gets its handler's exception.
    bool happened();

private:
    void stop_listening();

    bool is_listening_ = false;
    uint64_t heard_at_ = 0;
};

}  // namespace weftcl
