// Linux often wakes a thread on the waker's core while another is idle, most of all in a virtual
// machine, whose idle cores count as taken away. The two then share that core for milliseconds.
// So a sleeper is barred from the cores that we already use, from just before it wakes until just
// after. Among the others, and at any other time, Linux chooses.
#include "devices/host/workers.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "support/sync.h"
#include "support/threads.h"

namespace weftcl::host {
namespace {

std::atomic<Worker*> newest;
thread_local Worker* self;
/// Where a thread of the program was last seen, or -1 while it sleeps.
std::atomic<int> program_core{-1};

int first_of(const cpu_set_t& cores) {
    int core = 0;
    while (!CPU_ISSET(core, &cores)) core++;
    return core;
}

}  // namespace

Worker& Worker::add(Loop loop, unsigned index) {
    auto* worker = new Worker(loop, index);
    worker->older_ = newest;
    newest = worker;
    return *worker;
}

void Worker::forget_all() { newest = nullptr; }

bool Worker::start() {
    state_ = AWAKE;
    bool has_started = start_thread("weftcl-worker", [this] {
        self = this;
        thread_ = pid_t(syscall(SYS_gettid));
        loop_(*this);
    });
    if (!has_started) state_ = WITHOUT_THREAD;
    return has_started;
}

void Worker::note_core() {
    // Other threads keep the field in their caches, so it is written only if it changes.
    if (int core = sched_getcpu(); busy_core_ != core) busy_core_ = core;
}

void Worker::get_sleepy() {
    last_core_ = busy_core_.exchange(-1);
    state_ = ASLEEP;
}

bool Worker::sleep() {
    for (uint64_t since = now_ns();;) {
        int32_t state = state_;
        if (state == AWAKE) break;
        bool is_long = state == ASLEEP && now_ns() - since >= IDLE_THREAD_NS;
        if (is_long && state_.compare_exchange_strong(state, WITHOUT_THREAD)) return false;
        if (state != AWAKE) sleep_on(state_, state, IDLE_THREAD_NS);
    }
    if (std::exchange(is_steered_, false)) sched_setaffinity(0, sizeof allowed_, &allowed_);
    note_core();
    return true;
}

bool Worker::has_colleague_on(int core) {
    for (Worker* worker = newest; worker; worker = worker->older_)
        if (worker->busy_core_ == core && worker != self) return true;
    return false;
}

bool Worker::shares_callers_core() { return has_colleague_on(sched_getcpu()); }

void Worker::note_program(bool is_awake) {
    int core = is_awake ? sched_getcpu() : -1;
    if (program_core.load(relaxed) != core) program_core.store(core, relaxed);
}

bool Worker::has_colleague_behind_program() {
    int core = program_core.load(relaxed);
    return core >= 0 && core != sched_getcpu() && has_colleague_on(core);
}

/// Adds the core that the worker is likely to get to `busy`.
void Worker::steer(cpu_set_t& busy, int wakers_core) {
    if (sched_getaffinity(thread_, sizeof allowed_, &allowed_) != 0) return;
    cpu_set_t open;
    CPU_AND(&open, &allowed_, &busy);
    CPU_XOR(&open, &allowed_, &open);
    // The last worker gets the waker's core, which is about to wait.
    if (CPU_COUNT(&open) > 1) CPU_CLR(wakers_core, &open);
    if (CPU_COUNT(&open) == 0) return;
    int core = CPU_ISSET(last_core_, &open) ? last_core_ : first_of(open);
    CPU_SET(core, &busy);
    busy_core_ = core;
    is_steered_ =
        !CPU_EQUAL(&open, &allowed_) && sched_setaffinity(thread_, sizeof open, &open) == 0;
}

Worker* Worker::wake(Worker* sleepers) {
    cpu_set_t busy;
    CPU_ZERO(&busy);
    for (Worker* worker = newest; worker; worker = worker->older_)
        if (int core = worker->busy_core_; core >= 0) CPU_SET(core, &busy);
    Worker* refused = nullptr;
    while (sleepers) {
        Worker& worker = *std::exchange(sleepers, sleepers->next_sleeper);
        if (int32_t asleep = ASLEEP; worker.state_.compare_exchange_strong(asleep, WAKING)) {
            worker.steer(busy, sched_getcpu());
            worker.state_ = AWAKE;
            wake_all(worker.state_);
        } else if (!worker.start()) {
            worker.next_sleeper = std::exchange(refused, &worker);
        }
    }
    return refused;
}

}  // namespace weftcl::host
