#include "checking/ledger.h"

#include "checking/findings.h"
#include "devices/host/scheduler.h"
#include "generated/layouts.h"
#include "support/threads.h"

namespace weftcl::checking {
namespace {

constexpr size_t HEADER_WORDS = protocol::checks::HEADER_BYTES / 8;
constexpr size_t RECORD_WORDS = protocol::checks::RECORD_BYTES / 8;
constexpr uint64_t POLL_NS = 1'000'000'000, PATIENCE_AT_EXIT_NS = 2'000'000'000;

uint64_t load_acquire(const uint64_t& word) { return __atomic_load_n(&word, __ATOMIC_ACQUIRE); }

/// The ledgers of the launches that are running in this process.
class OpenLedgers {
public:
    static OpenLedgers& get() {
        static Immortal<OpenLedgers> all;
        return *all;
    }
    OpenLedgers() {
        std::atexit([] {
            host::drain(PATIENCE_AT_EXIT_NS);
            get().read_all();
            sum_up();
        });
    }

    void add(Ledger& ledger) {
        Lock lock(mutex_);
        forget_after_fork();
        ledgers_.emplace_back(&ledger);
        if (!is_polled_) is_polled_ = start_thread("weftcl-check", [this] { poll(); });
    }
    void remove(Ledger& ledger) {
        Lock lock(mutex_);
        std::erase(ledgers_, &ledger);
    }

private:
    void forget_after_fork() {
        if (std::exchange(generation_, fork_generation()) == fork_generation()) return;
        ledgers_.clear();
        is_polled_ = false;
    }
    void read_all() {
        std::vector<Ref<Ledger>> ledgers;
        {
            Lock lock(mutex_);
            forget_after_fork();
            ledgers = ledgers_;
        }
        for (const Ref<Ledger>& ledger : ledgers) ledger->read();
    }
    void poll() {
        for (;;) {
            sleep_on(std::atomic<int32_t>{0}, 0, POLL_NS);
            read_all();
            Lock lock(mutex_);
            is_polled_ = !ledgers_.empty();
            if (!is_polled_) return;
        }
    }

    Mutex mutex_;
    std::vector<Ref<Ledger>> ledgers_;
    bool is_polled_ = false;
    int32_t generation_ = fork_generation();
};

}  // namespace

Ledger::Ledger(protocol::Scene scene, uint64_t site_count, std::span<const Ref<Storage>> shared)
    : scene_(std::move(scene)), reported_(site_count) {
    size_t spans = HEADER_WORDS + RECORD_WORDS * site_count;
    size_t span_count = std::max<size_t>(shared.size(), 1);  // The search needs one to look at.
    words_.resize(spans + 2 * span_count);
    words_[2] = span_count;
    for (size_t n = 0; n < shared.size(); n++) {
        words_[spans + 2 * n] = reinterpret_cast<uint64_t>(shared[n]->address);
        words_[spans + 2 * n + 1] = shared[n]->size;
    }
}

void Ledger::move_to(uint64_t address) {
    words_[1] = address + 8 * (HEADER_WORDS + RECORD_WORDS * reported_.size());
}

void Ledger::open() { OpenLedgers::get().add(*this); }

void Ledger::close() {
    OpenLedgers::get().remove(*this);
    read();
}

void Ledger::read() {
    if (!load_acquire(words_[0])) return;
    Lock lock(mutex_);
    std::vector<protocol::Fault> faults;
    for (size_t index = 0; index < reported_.size(); index++) {
        const uint64_t* record = &words_[HEADER_WORDS + RECORD_WORDS * index];
        uint64_t count = load_acquire(record[0]);
        if (uint64_t repeats = count - std::exchange(reported_[index], count)) {
            std::string bytes(reinterpret_cast<const char*>(record), 8 * RECORD_WORDS);
            faults.push_back({index + 1, std::move(bytes), repeats});
        }
    }
    if (!faults.empty()) report(scene_, std::move(faults));
}

}  // namespace weftcl::checking
