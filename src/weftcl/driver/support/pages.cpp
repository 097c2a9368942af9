#include "support/pages.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/sync.h"

namespace weftcl {
namespace {

// Kernels written on GPUs get away with small overruns. Here those would hit malloc's data.
constexpr size_t SLACK_BYTES = 256;
constexpr size_t SMALLEST_MAPPING = 128 << 10;
constexpr size_t HUGE_PAGE = 2 << 20;
// MADV_POPULATE_WRITE, which old headers lack. Before Linux 5.14 it fails, which does no harm.
constexpr int POPULATE_WRITE = 23;
constexpr uint64_t SLOW_HUGE_PAGE_NS = 2'000'000, BETWEEN_TRIALS_NS = 20'000'000;
constexpr size_t LARGEST_MAPPING = size_t(1) << 56;
// Arrays that start at the same place in their pages compete for the same cache sets, and a load
// from one seems to depend on a store to another. So each starts a step further in.
constexpr size_t STAGGER_STEP = 37 * ALIGNMENT;
constexpr size_t STAGGER_COUNT = 16;

uint64_t thread_time_ns() {
    timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return uint64_t(time.tv_sec) * 1'000'000'000 + uint64_t(time.tv_nsec);
}

struct Mapping {
    std::byte *data, *base;
    size_t bytes;
    bool is_fresh = false;
};

/// Programs free and allocate the same sizes in a loop, and fresh pages cost more than most
/// kernels. So a few mappings are kept.
class Spares {
public:
    static constexpr size_t MAX_COUNT = 16, MAX_BYTES = 256 << 20;

    std::optional<Mapping> take(size_t bytes) {
        Lock lock(mutex);
        for (size_t i = count_; i-- > 0;)
            if (mappings_[i].bytes == bytes) return remove(i);
        return std::nullopt;
    }
    void keep(Mapping mapping) {
        Lock lock(mutex);
        while (count_ == MAX_COUNT || bytes_ + mapping.bytes > MAX_BYTES) unmap_oldest();
        mappings_[count_++] = mapping;
        bytes_ += mapping.bytes;
    }
    void unmap_all() {
        Lock lock(mutex);
        while (count_) unmap_oldest();
    }

    Mutex mutex;

private:
    Mapping remove(size_t index) {
        Mapping mapping = mappings_[index];
        std::copy(mappings_ + index + 1, mappings_ + count_--, mappings_ + index);
        bytes_ -= mapping.bytes;
        return mapping;
    }
    void unmap_oldest() {
        Mapping oldest = remove(0);
        munmap(oldest.base, oldest.bytes);
    }

    Mapping mappings_[MAX_COUNT]{};
    size_t count_ = 0, bytes_ = 0;
};

constinit Spares spares;

[[gnu::constructor]] void keep_spares_whole_over_fork() {
    auto unlock = [] { spares.mutex.unlock(); };
    pthread_atfork([] { spares.mutex.lock(); }, unlock, unlock);
}

/// A huge page is mostly several times cheaper than its small ones. But it is dearer where the
/// kernel must compact memory for it, or where a virtual machine has returned its free huge pages
/// to the host. The first page tells which. Buffers that are made together share that answer, so
/// that those which are never used take no memory.
void choose_page_size(std::byte* base, size_t bytes) {
    static std::atomic<uint64_t> next_trial_ns;
    static std::atomic<bool> are_huge_pages_slow;
    if (madvise(base, bytes, MADV_HUGEPAGE) != 0) return;
    if (now_ns() >= next_trial_ns) {
        uint64_t start = thread_time_ns();
        *static_cast<volatile std::byte*>(base) = {};
        are_huge_pages_slow = thread_time_ns() - start > SLOW_HUGE_PAGE_NS;
        next_trial_ns = now_ns() + BETWEEN_TRIALS_NS;
    }
    if (are_huge_pages_slow) madvise(base, bytes, MADV_NOHUGEPAGE);
}

std::optional<Mapping> map_fresh(size_t bytes, size_t alignment) {
    static std::atomic<size_t> made;
    void* wide = mmap(nullptr, bytes + alignment, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED) return std::nullopt;
    size_t before = -reinterpret_cast<uintptr_t>(wide) % alignment;
    std::byte* base = static_cast<std::byte*>(wide) + before;
    if (before) munmap(wide, before);
    munmap(base + bytes, alignment - before);
    if (alignment == HUGE_PAGE) choose_page_size(base, bytes);
    return Mapping{base + made++ % STAGGER_COUNT * STAGGER_STEP, base, bytes, true};
}

std::optional<Mapping> map(size_t bytes) {
    if (bytes > LARGEST_MAPPING) return std::nullopt;
    size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : SMALLEST_MAPPING;
    // What reaches past the last whole huge page gets small pages, and wastes nothing.
    bytes = round_up(bytes + STAGGER_COUNT * STAGGER_STEP, SMALLEST_MAPPING);
    if (auto spare = spares.take(bytes)) return spare;
    if (auto fresh = map_fresh(bytes, alignment)) return fresh;
    spares.unmap_all();
    return map_fresh(bytes, alignment);
}

}  // namespace

Allocation::Allocation(size_t bytes) {
    if (bytes < SMALLEST_MAPPING) {
        // Programs count in small buffers that they never cleared, since a GPU's tend to be zero.
        base_ = static_cast<std::byte*>(std::calloc(1, ALIGNMENT + bytes + SLACK_BYTES));
        if (base_) data_ = base_ + -reinterpret_cast<uintptr_t>(base_) % ALIGNMENT;
    } else if (auto mapping = map(bytes)) {
        data_ = mapping->data;
        base_ = mapping->base;
        mapped_bytes_ = mapping->bytes;
        if (mapping->is_fresh) fresh_bytes_ = int64_t(bytes);
    }
}

void Allocation::populate(std::byte* start, size_t bytes) {
    std::atomic_ref fresh(fresh_bytes_);
    if (fresh.load(std::memory_order_relaxed) <= 0) return;
    fresh.fetch_sub(int64_t(bytes), std::memory_order_relaxed);
    size_t first = start - base_, end = first + bytes;
    for (first -= first % size_t(getpagesize()); first < end;) {
        size_t next = std::min(round_up(first + 1, HUGE_PAGE), end);
        uint64_t started = thread_time_ns();
        madvise(base_ + first, next - first, POPULATE_WRITE);
        // The system hands out its cheap huge pages first, so they can run out after the trial.
        if (thread_time_ns() - started > SLOW_HUGE_PAGE_NS)
            madvise(base_, mapped_bytes_, MADV_NOHUGEPAGE);
        first = next;
    }
}

Allocation::~Allocation() {
    if (!mapped_bytes_)
        std::free(base_);
    else if (mapped_bytes_ > Spares::MAX_BYTES)
        munmap(base_, mapped_bytes_);
    else
        spares.keep({data_, base_, mapped_bytes_});
}

}  // namespace weftcl
