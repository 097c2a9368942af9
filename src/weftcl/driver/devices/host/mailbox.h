// Threads that run functions one after another, and exist only while there are some.
#pragma once

#include "support/sync.h"

namespace weftcl::host {

class Mailbox : Pinned {
public:
    /// This one runs the program's callbacks.
    static Mailbox& callbacks();
    /// This one runs `Call` commands, which must not queue behind a callback that waits for them.
    static Mailbox& calls();

    explicit Mailbox(const char* thread_name) : thread_name_(thread_name) {}

    void post(std::function<void()> function);
    /// Waits until all that has been posted so far has run, or `is_enough`.
    void catch_up(const std::function<bool()>& is_enough, uint64_t patience_ns);
    bool is_idle() const { return delivered_ == posted_; }

private:
    void serve();

    const char* const thread_name_;
    Mutex mutex_;
    Condition has_post_, has_delivered_;
    std::deque<std::function<void()>> waiting_;
    std::atomic<uint64_t> posted_{0}, delivered_{0};
    unsigned listeners_ = 0;
    bool has_thread_ = false, is_asleep_ = false;
};

}  // namespace weftcl::host
