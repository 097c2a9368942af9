#include "devices/host/mailbox.h"

#include <pthread.h>

#include "devices/host/scheduler.h"
#include "support/threads.h"

namespace weftcl::host {
namespace {

constexpr uint64_t CALLBACK_PATIENCE_NS = 2'000'000'000;

thread_local const Mailbox* served_here = nullptr;

struct Mailboxes {
    Mailbox callbacks{"weftcl-events"}, calls{"weftcl-calls"};
};

Mailboxes& mailboxes() {
    static Immortal<Mailboxes> boxes;
    // What was posted before a fork is the parent's to run.
    [[maybe_unused]] static int once =
        pthread_atfork(nullptr, nullptr, [] { new (&*boxes) Mailboxes; });
    return *boxes;
}

}  // namespace

Mailbox& Mailbox::callbacks() { return mailboxes().callbacks; }
Mailbox& Mailbox::calls() { return mailboxes().calls; }

void Mailbox::post(std::function<void()> function) {
    Lock lock(mutex_);
    waiting_.push_back(std::move(function));
    posted_++;
    // If the system refuses the thread, the next post tries again.
    if (!has_thread_) has_thread_ = start_thread(thread_name_, [this] { serve(); });
    if (std::exchange(is_asleep_, false)) has_post_.notify_all();
}

void Mailbox::serve() {
    served_here = this;
    int32_t generation = fork_generation();
    Lock lock(mutex_);
    for (uint64_t idle_since = now_ns(); now_ns() - idle_since < IDLE_THREAD_NS || !is_idle();) {
        if (waiting_.empty()) {
            is_asleep_ = true;
            has_post_.wait(mutex_, IDLE_THREAD_NS);
            continue;
        }
        std::function<void()> function = std::move(waiting_.front());
        waiting_.pop_front();
        {
            Unlock unlock(mutex_);
            std::exchange(function, nullptr)();
        }
        if (generation != fork_generation()) return;  // The function has forked.
        delivered_++;
        if (listeners_) has_delivered_.notify_all();
        idle_since = now_ns();
    }
    has_thread_ = is_asleep_ = false;
}

void Mailbox::catch_up(const std::function<bool()>& is_enough, uint64_t patience_ns) {
    if (served_here == this) return;
    Lock lock(mutex_);
    uint64_t goal = posted_, deadline = now_ns() + patience_ns;
    listeners_++;
    for (uint64_t now = 0; delivered_ < goal && !is_enough() && (now = now_ns()) < deadline;)
        has_delivered_.wait(mutex_, deadline - now);
    listeners_--;
}

void post_callback(std::function<void()> function) {
    Mailbox::callbacks().post(std::move(function));
}

void await_callbacks(const std::function<bool()>& is_enough) {
    Mailbox::callbacks().catch_up(is_enough, CALLBACK_PATIENCE_NS);
}

}  // namespace weftcl::host
