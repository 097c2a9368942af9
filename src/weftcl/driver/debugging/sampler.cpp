#include "debugging/sampler.h"

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>

#include "client/wire.h"
#include "generated/layouts.h"
#include "profiling/spans.h"
#include "support/settings.h"
#include "support/sync.h"
#include "support/threads.h"

namespace weftcl::debugging {
namespace {

using Sample = WatchedKernel::Sample;
using Stage = WatchedKernel::Stage;

constexpr uint64_t PERIOD_NS = 500'000, TICKS_PER_FLUSH = 1000;
constexpr size_t SEARCHED_WORDS = 512;

/// Programs that profile themselves use SIGPROF.
int sampling_signal() { return SIGRTMAX - 3; }

struct Registers {
    uintptr_t instruction, stack, link;
};

Registers registers_in(const mcontext_t& context) {
#if defined(__x86_64__)
    return {uintptr_t(context.gregs[REG_RIP]), uintptr_t(context.gregs[REG_RSP]), 0};
#else
    return {context.pc, context.sp, context.regs[30]};
#endif
}

/// Library functions have no lines, so their time goes to the line that called them. Kernels keep
/// no frame pointer, but the first words on the stack that point into the code tell that line.
[[gnu::no_sanitize("address")]] void take_sample(int, siginfo_t*, void* context) {
    WatchedKernel* kernel = WatchedKernel::current();
    if (!kernel || kernel->stage != Stage::ASKED) return;
    std::span<const std::byte> code = kernel->code.memory;
    auto offset_of = [&](uintptr_t address) {
        uint64_t offset = address - reinterpret_cast<uintptr_t>(code.data());
        return offset < code.size() ? offset : 0;
    };
    Registers registers = registers_in(static_cast<ucontext_t*>(context)->uc_mcontext);
    Sample sample{offset_of(registers.instruction), offset_of(registers.link)};
    size_t count = sample[1] ? 2 : 1;
    uintptr_t end =
        std::min(registers.stack + 8 * SEARCHED_WORDS, reinterpret_cast<uintptr_t>(kernel));
    for (uintptr_t word = registers.stack; word < end && count < sample.size(); word += 8)
        if (uint64_t offset = offset_of(*reinterpret_cast<const uintptr_t*>(word)))
            sample[count++] = offset;
    kernel->sample = sample;
    kernel->stage = Stage::ANSWERED;
}

class Sampler {
public:
    static Sampler& get() {
        static Immortal<Sampler> sampler;
        return *sampler;
    }

    void add(WatchedKernel& kernel) {
        Lock lock(mutex_);
        forget_after_fork();
        running_.push_back(&kernel);
        if (!is_ticking_) is_ticking_ = start_thread("weftcl-profile", [this] { tick(); });
    }

    void remove(WatchedKernel& kernel) {
        Lock lock(mutex_);
        std::erase(running_, &kernel);
        // A signal that is on its way arrives at the end of any system call.
        if (kernel.stage == Stage::ASKED) sched_yield();
        collect(kernel);
    }

    void flush() {
        protocol::Encoder records;
        {
            Lock lock(mutex_);
            forget_after_fork();
            for (const protocol::SampledCode& code : std::exchange(new_code_, {}))
                records.write(std::tie(code.NAME, code));
            for (const auto& [key, count] : std::exchange(counts_, {})) {
                protocol::Samples samples{key.first, key.second, count};
                records.write(std::tie(samples.NAME, samples));
            }
        }
        profiling::append(settings().profile + std::string(protocol::profile::SAMPLES_SUFFIX),
                          records.take());
    }

private:
    /// Programs may replace handlers, so this is done whenever sampling starts again.
    static void handle_signal() {
        struct sigaction action{};
        action.sa_sigaction = take_sample;
        action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
        sigaction(sampling_signal(), &action, nullptr);
    }

    void tick() {
        handle_signal();
        for (uint64_t ticks = 1, idle_ns = 0;; ticks++) {
            sleep_on(std::atomic<int32_t>{0}, 0, PERIOD_NS);
            if (ticks % TICKS_PER_FLUSH == 0) flush();
            Lock lock(mutex_);
            for (WatchedKernel* kernel : running_) {
                collect(*kernel);
                Stage idle = Stage::IDLE;
                if (kernel->stage.compare_exchange_strong(idle, Stage::ASKED))
                    syscall(SYS_tgkill, getpid(), kernel->thread_id, sampling_signal());
            }
            idle_ns = running_.empty() ? idle_ns + PERIOD_NS : 0;
            is_ticking_ = idle_ns < IDLE_THREAD_NS;
            if (!is_ticking_) return;
        }
    }

    void collect(WatchedKernel& kernel) {
        if (kernel.stage != Stage::ANSWERED) return;
        uint64_t& number = kernel.code.number_in_profile;
        if (!number) {
            number = uint64_t(getpid()) << 32 | ++code_count_;
            const protocol::Code& code = kernel.code.code;
            new_code_.push_back({number, kernel.name, code.image, code.remarks, code.sources});
        }
        counts_[{number, kernel.sample}]++;
        kernel.stage = Stage::IDLE;
    }

    void forget_after_fork() {
        if (std::exchange(generation_, fork_generation()) == fork_generation()) return;
        running_.clear();
        counts_.clear();
        is_ticking_ = false;
    }

    Mutex mutex_;
    std::vector<WatchedKernel*> running_;
    std::vector<protocol::SampledCode> new_code_;
    std::map<std::pair<uint64_t, Sample>, uint64_t> counts_;
    uint32_t code_count_ = 0;
    bool is_ticking_ = false;
    int32_t generation_ = fork_generation();
};

}  // namespace

void start_sampling(WatchedKernel& kernel) {
    thread_local int id = 0;
    thread_local int32_t generation = 0;
    if (std::exchange(generation, fork_generation()) != fork_generation() || !id) {
        id = int(syscall(SYS_gettid));
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, sampling_signal());
        pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    }
    kernel.thread_id = id;
    Sampler::get().add(kernel);
}

void stop_sampling(WatchedKernel& kernel) { Sampler::get().remove(kernel); }

void flush_samples() { Sampler::get().flush(); }

}  // namespace weftcl::debugging
