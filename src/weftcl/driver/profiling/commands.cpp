// Times the commands of each queue, and the calls that queue them or wait for them.
#include <sys/syscall.h>
#include <unistd.h>

#include "core/instruments.h"
#include "debugging/sampler.h"
#include "devices/host/scheduler.h"
#include "profiling/spans.h"
#include "support/sync.h"
#include "support/text.h"

namespace weftcl::profiling {
namespace {

using protocol::Span;
using protocol::SpanKind;

constexpr uint64_t PATIENCE_AT_EXIT_NS = 2'000'000'000;

/// Learns which code a launch got, since a device chooses it only when the launch starts.
class Observer final : public Equipper {
public:
    explicit Observer(Ref<const Equipper> inner) : inner_(std::move(inner)) {}

    bool is_checking() const override { return inner_ && inner_->is_checking(); }

    std::unique_ptr<Equipment> equip(Launch& launch, const protocol::Code& code,
                                     const Size& local_size) const override {
        width = code.width;
        return inner_ ? inner_->equip(launch, code, local_size) : nullptr;
    }

    void note(const GpuUsage& given) const override { usage = given; }

    /// They are read once the launch has ended.
    mutable uint64_t width = 0;
    mutable std::optional<GpuUsage> usage;

private:
    const Ref<const Equipper> inner_;
};

struct Entry {
    Span span;
    Ref<const Observer> observer;
    Ref<Completion> completion;
};

/// The commands whose times are not known yet.
class Pending {
public:
    static Pending& get() {
        static Immortal<Pending> pending;
        return *pending;
    }
    Pending() {
        std::atexit([] {
            host::drain(PATIENCE_AT_EXIT_NS);
            write(get().take_ended());
            debugging::flush_samples();
        });
    }

    void add(uint64_t queue, Entry entry) {
        Lock lock(mutex_);
        forget_after_fork();
        queues_[queue].push_back(std::move(entry));
    }

    std::vector<Span> take_ended() {
        std::vector<Span> spans;
        // Letting go of a command may call the program, so that happens once the lock is free.
        std::vector<Entry> ended;
        Lock lock(mutex_);
        forget_after_fork();
        for (auto& [_, entries] : queues_) {
            while (!entries.empty() && entries.front().completion->status() <= CL_COMPLETE) {
                Entry& entry = ended.emplace_back(std::move(entries.front()));
                entries.pop_front();
                if (entry.completion->status() == CL_COMPLETE) spans.push_back(timed(entry));
            }
        }
        std::erase_if(queues_, [](const auto& queue) { return queue.second.empty(); });
        return spans;
    }

private:
    static Span timed(Entry& entry) {
        Times times = entry.completion->times();
        entry.span.start = times.started;
        entry.span.end = times.ended;
        if (entry.observer) entry.span.width = entry.observer->width;
        if (auto usage = entry.observer ? entry.observer->usage : std::nullopt) {
            entry.span.width = usage->items_per_thread;
            entry.span.gpu = {usage->registers, usage->local_bytes, usage->occupancy_percent};
        }
        return std::move(entry.span);
    }

    /// The parent reports the commands that it has queued, so a forked child must not.
    void forget_after_fork() {
        if (std::exchange(generation_, fork_generation()) != fork_generation()) queues_.clear();
    }

    Mutex mutex_;
    std::map<uint64_t, std::deque<Entry>> queues_;
    int32_t generation_ = fork_generation();
};

Span transfer(const char* name, uint64_t bytes) {
    return {.kind = SpanKind::transfer, .name = name, .bytes = bytes};
}

std::optional<Span> span_of(const Launch& launch) {
    auto used = [&](const Size& size) {
        return std::vector<uint64_t>(size.begin(), size.begin() + launch.range.dimensions);
    };
    Span span{.kind = SpanKind::kernel, .name = launch.routine->code->description().name};
    span.global_size = used(launch.range.global_size);
    if (launch.range.has_local_size()) span.local_size = used(launch.range.local_size);
    return span;
}

std::optional<Span> span_of(const Copy& copy) {
    bool is_across = bool(copy.to.storage) != bool(copy.from.storage);
    return transfer(!is_across ? "copy" : copy.to.storage ? "write" : "read", volume(copy.extent));
}

std::optional<Span> span_of(const Fill& fill) { return transfer("fill", volume(fill.extent)); }

std::optional<Span> span_of(const Share& share) {
    if (share.parts.empty()) return std::nullopt;
    uint64_t bytes = 0;
    for (const Ref<Storage>& part : share.parts) bytes += part->size;
    switch (share.reason) {
        case CL_COMMAND_MAP_BUFFER:
        case CL_COMMAND_MAP_IMAGE:
        case CL_COMMAND_SVM_MAP: return transfer("map", bytes);
        case CL_COMMAND_UNMAP_MEM_OBJECT:
        case CL_COMMAND_SVM_UNMAP: return transfer("unmap", bytes);
        default: return transfer("migrate", bytes);
    }
}

std::optional<Span> span_of(const NativeKernel&) {
    return Span{.kind = SpanKind::kernel, .name = "(native)", .width = 1};
}

std::optional<Span> span_of(const Marker&) { return std::nullopt; }
std::optional<Span> span_of(const Call&) { return std::nullopt; }

class ProfiledStream final : public Stream {
public:
    ProfiledStream(Ref<Stream> inner, Processor& processor)
        : inner_(std::move(inner)), processor_(&processor) {}

    Ref<Completion> submit(Command&& command, Waits waits, Interest interest) override {
        auto span = std::visit([](const auto& each) { return span_of(each); }, command);
        if (!span) return inner_->submit(std::move(command), waits, interest);
        Entry entry{std::move(*span)};
        entry.span.process = getpid();
        entry.span.track = format("queue {}", number_);
        entry.span.device = processor_->name;
        if (auto* launch = std::get_if<Launch>(&command))
            launch->equipper = entry.observer = make<Observer>(launch->equipper);
        bool blocks = interest == Interest::BLOCKING || interest == Interest::BLOCKING_EVENT;
        interest = blocks ? Interest::BLOCKING_EVENT : Interest::EVENT;
        Ref<Completion> completion = inner_->submit(std::move(command), waits, interest);
        entry.completion = completion;
        Pending::get().add(number_, std::move(entry));
        return completion;
    }

    cl_int finish() override { return inner_->finish(); }

private:
    static inline std::atomic<uint64_t> count_{0};

    const Ref<Stream> inner_;
    const Ref<Processor> processor_;
    const uint64_t number_ = ++count_;
};

}  // namespace

Ref<Stream> wrap(Ref<Stream> inner, Processor& processor) {
    return make<ProfiledStream>(std::move(inner), processor);
}

void note_call(const char* name, uint64_t start_ns) {
    Span call{SpanKind::call, name, start_ns, now_ns(), uint64_t(getpid())};
    call.track = format("thread {}", syscall(SYS_gettid));
    std::vector<Span> spans = Pending::get().take_ended();
    spans.push_back(std::move(call));
    write(spans);
    debugging::flush_samples();
}

}  // namespace weftcl::profiling
