#include "devices/cuda/pool.h"

namespace weftcl::cuda {
namespace {

constexpr uint64_t GRANULE = 512, PAGE = 2 << 20, LARGEST_IN_SLAB = PAGE / 8;
constexpr uint64_t SPARE_SHARE = 8;

/// Sizes that differ by less than an eighth share a class, and so their spare blocks.
uint64_t size_class(uint64_t size) {
    return round_up(size, std::clamp(std::bit_floor(size) / 8, GRANULE, PAGE));
}

}  // namespace

void Block::prepare(Lane& lane) const {
    for (Use use : earlier_uses) lane.follow(*use.lane, use.ticket);
}

bool Block::is_idle() const {
    return std::all_of(earlier_uses.begin(), earlier_uses.end(),
                       [](Use use) { return use.lane->has_passed(use.ticket); });
}

Block Pool::take(uint64_t size, bool must_be_idle) {
    size = size_class(std::max(size, GRANULE));
    if (std::optional<Block> spare = take_spare(size, must_be_idle)) return std::move(*spare);
    bool is_small = size <= LARGEST_IN_SLAB;
    Ref<Chunk> chunk = allocate(is_small ? PAGE : size);
    Block used_up;
    if (is_small) {
        Lock lock(mutex_);
        used_up = std::exchange(slab_, {chunk, chunk->address + size, PAGE - size});
    }
    return {chunk, chunk->address, size};
}

std::optional<Block> Pool::take_spare(uint64_t size, bool must_be_idle) {
    Lock lock(mutex_);
    if (auto found = spares_.find(size); found != spares_.end()) {
        std::vector<Block>& blocks = found->second;
        // The newest is the likeliest to be in the GPU's cache, and the oldest to be idle.
        if (!blocks.empty() && must_be_idle) std::swap(blocks.front(), blocks.back());
        if (!blocks.empty() && (!must_be_idle || blocks.back().is_idle())) {
            Block block = std::move(blocks.back());
            blocks.pop_back();
            spare_bytes_ -= size;
            return block;
        }
    }
    if (size > LARGEST_IN_SLAB || size > slab_.size) return std::nullopt;
    slab_.size -= size;
    return Block{slab_.chunk, std::exchange(slab_.address, slab_.address + size), size};
}

void Pool::give_back(Block block, std::span<Lane* const> lanes) {
    if (!lanes.empty()) block.earlier_uses.clear();  // Each of these has followed them.
    for (Lane* lane : lanes) block.earlier_uses.push_back({lane, lane->issued()});
    {
        Lock lock(mutex_);
        spare_bytes_ += block.size;
        spares_[block.size].push_back(std::move(block));
        if (spare_bytes_ <= most_spare_bytes_) return;
    }
    free_spares();
}

Ref<Chunk> Pool::allocate(uint64_t size) {
    size_t total = 0;
    context_.call(cu::device_memory, &total, context_.device);
    {
        Lock lock(mutex_);
        most_spare_bytes_ = total / SPARE_SHARE;
    }
    Address address = 0;
    Result result = context_.attempt(cu::allocate, &address, size);
    if (result == OUT_OF_MEMORY) {
        free_spares();
        result = context_.attempt(cu::allocate, &address, size);
    }
    if (result == OUT_OF_MEMORY)
        fail(CL_MEM_OBJECT_ALLOCATION_FAILURE, "{} has no room for {} more bytes", context_.name,
             size);
    if (result) throw context_.error(cu::allocate.name, result);
    return make<Chunk>(context_, address);
}

void Pool::free_spares() {
    std::map<uint64_t, std::vector<Block>> spares;
    {
        Lock lock(mutex_);
        spares.swap(spares_);
        spare_bytes_ = 0;
    }
    context_.attempt(cu::wait_for_context);
}

}  // namespace weftcl::cuda
