#include "support/threads.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <csignal>

namespace weftcl {
namespace {

constexpr size_t STACK_BYTES = 8 << 20;

struct Start {
    const char* name;
    std::function<void()> function;
};

void* run(void* argument) {
    std::unique_ptr<Start> start(static_cast<Start*>(argument));
    pthread_setname_np(pthread_self(), start->name);
    start->function();
    return nullptr;
}

}  // namespace

bool start_thread(const char* name, std::function<void()> function) {
    auto* start = new Start{name, std::move(function)};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    // The thread gets the program's cores, and not those of a caller that is pinned to one.
    cpu_set_t cores;
    if (sched_getaffinity(getpid(), sizeof cores, &cores) == 0)
        pthread_attr_setaffinity_np(&attributes, sizeof cores, &cores);

    sigset_t blocked, before;
    sigfillset(&blocked);
    for (int wanted : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF})
        sigdelset(&blocked, wanted);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    bool has_started = pthread_create(&thread, &attributes, run, start) == 0;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    pthread_attr_destroy(&attributes);
    if (!has_started) delete start;
    return has_started;
}

}  // namespace weftcl
