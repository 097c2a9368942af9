#include "core/object.h"

#include <pthread.h>
#include <sys/mman.h>

namespace weftcl {
namespace {

/// A cell is given out again only after this many others, so that a stale handle is caught.
constexpr size_t RESTING_CELLS = 4096;
/// Each block is twice as large as the one before.
constexpr size_t FIRST_BLOCK_CELLS = 1 << 15, MAX_BLOCKS = 20;
/// Threads take turns to use these many lists of free cells.
constexpr unsigned SHARD_COUNT = 16;
constexpr uint64_t GENERATION_ONE = Cell::HOLDS + 1;
constexpr uint64_t GENERATIONS = ((uint64_t(1) << Cell::KIND_SHIFT) - 1) & ~Cell::HOLDS;

struct alignas(ALIGNMENT) Shard {
    Mutex mutex;
    Cell *oldest = nullptr, *newest = nullptr;
    size_t count = 0;
};

constinit Shard shards[SHARD_COUNT];
constinit std::atomic<Cell*> blocks[MAX_BLOCKS];
constinit Mutex growth;
size_t block_count, used_in_block;

[[gnu::constructor]] void keep_cells_whole_over_fork() {
    auto lock = [] {
        for (Shard& shard : shards) shard.mutex.lock();
        growth.lock();
    };
    auto unlock = [] {
        growth.unlock();
        for (Shard& shard : shards) shard.mutex.unlock();
    };
    pthread_atfork(lock, unlock, unlock);
}

Cell* fresh_cell(unsigned shard) {
    Lock lock(growth);
    if (!block_count || used_in_block == FIRST_BLOCK_CELLS << (block_count - 1)) {
        if (block_count == MAX_BLOCKS) throw std::bad_alloc();
        void* pages = mmap(nullptr, sizeof(Cell) * FIRST_BLOCK_CELLS << block_count,
                           PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pages == MAP_FAILED) throw std::bad_alloc();
        blocks[block_count++] = static_cast<Cell*>(pages);
        used_in_block = 0;
    }
    Cell* cell = blocks[block_count - 1] + used_in_block++;
    cell->dispatch = dispatch_table;
    cell->shard = shard;
    return cell;
}

Cell* take_cell() {
    static std::atomic<unsigned> threads;
    thread_local unsigned number = 0;
    if (!number) number = ++threads;
    Shard& shard = shards[number % SHARD_COUNT];
    Lock lock(shard.mutex);
    if (shard.count <= RESTING_CELLS) return fresh_cell(number % SHARD_COUNT);
    shard.count--;
    return std::exchange(shard.oldest, shard.oldest->next_free);
}

void give_back(Cell* cell) {
    Shard& shard = shards[cell->shard];
    Lock lock(shard.mutex);
    (shard.count++ ? shard.newest->next_free : shard.oldest) = cell;
    shard.newest = cell;
}

}  // namespace

Cell* Cell::at(const void* handle) {
    for (size_t i = 0; i < MAX_BLOCKS; i++) {
        Cell* block = blocks[i].load(std::memory_order_acquire);
        if (!block) break;
        uintptr_t offset = reinterpret_cast<uintptr_t>(handle) - reinterpret_cast<uintptr_t>(block);
        if (offset < sizeof(Cell) * FIRST_BLOCK_CELLS << i)
            return offset % sizeof(Cell) ? nullptr : block + offset / sizeof(Cell);
    }
    return nullptr;
}

Object::Object() : cell_(take_cell()) {}

Object::~Object() { give_back(cell_); }

void Object::publish(const ObjectKind& kind) {
    cell_->object = this;
    uint64_t generation = (cell_->state.load() + GENERATION_ONE) & GENERATIONS;
    cell_->state.store(uint64_t(kind.id) << Cell::KIND_SHIFT | generation | 1,
                       std::memory_order_release);
}

void Object::retain() {
    hold();
    references_++;
}

void Object::release(const ObjectKind& kind) {
    uint32_t count = references_;
    do {
        if (!count) fail(kind.invalid, "the {} was released more often than retained", kind.noun);
    } while (!references_.compare_exchange_weak(count, count - 1));
    let_go();
}

Ref<Object> find_any(const void* handle) {
    Cell* cell = Cell::at(handle);
    return cell && cell->try_hold(0, 0) ? Ref<Object>::adopt(cell->object) : nullptr;
}

void refuse_handle(const void* handle, const ObjectKind& kind) {
    if (!handle) fail(kind.invalid, "the {} is NULL", kind.noun);
    fail(kind.invalid, "{} is no {}, or one that has been released", handle, kind.noun);
}

}  // namespace weftcl
