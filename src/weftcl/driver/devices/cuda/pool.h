// A GPU's memory. CUDA takes long to allocate, and waits for the whole GPU before it frees, while
// programs ask for the same sizes in a loop. So released memory is kept, and is given out again
// even while work that used it is in flight: later work then follows that work on the GPU.
#pragma once

#include "devices/cuda/lane.h"
#include "support/small_vector.h"

namespace weftcl::cuda {

/// One allocation of CUDA's.
struct Chunk final : Counted {
    Chunk(const Context& context, Address address) : context(context), address(address) {}
    ~Chunk() override { context.attempt(cu::free, address); }

    const Context& context;
    const Address address;
};

struct Block {
    struct Use {
        Lane* lane;
        Ticket ticket;
    };

    /// Makes `lane` follow the work of the block's earlier owner.
    void prepare(Lane& lane) const;
    bool is_idle() const;

    Ref<Chunk> chunk;
    Address address = 0;
    uint64_t size = 0;
    SmallVector<Use, 1> earlier_uses;
};

class Pool : Pinned {
public:
    explicit Pool(const Context& context) : context_(context) {}

    /// With `must_be_idle`, no work in flight uses the block. Throws if the GPU has no room.
    Block take(uint64_t size, bool must_be_idle = false);
    /// All work that uses the block has been issued to `lanes`.
    void give_back(Block block, std::span<Lane* const> lanes);

private:
    std::optional<Block> take_spare(uint64_t size, bool must_be_idle);
    Ref<Chunk> allocate(uint64_t size);
    void free_spares();

    const Context& context_;
    Mutex mutex_;
    std::map<uint64_t, std::vector<Block>> spares_;
    uint64_t spare_bytes_ = 0, most_spare_bytes_ = 0;
    /// What is left of the chunk that small blocks are cut from.
    Block slab_;
};

}  // namespace weftcl::cuda
