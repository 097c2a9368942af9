#include "devices/cuda/processor.h"

#include "devices/cuda/facts.h"
#include "devices/cuda/grids.h"
#include "devices/cuda/residence.h"
#include "devices/cuda/stream.h"

namespace weftcl::cuda {
namespace {

constexpr unsigned REACHED_FROM_ALL_STREAMS = 1;

/// Owns the managed memory behind an SVM allocation.
struct Managed final : Residence {
    explicit Managed(Ref<Chunk> chunk) : chunk(std::move(chunk)) {}

    Ref<Chunk> chunk;
};

}  // namespace

Gpu::Gpu(unsigned index, int device, const std::string& name, bool is_default)
    : Processor(CL_DEVICE_TYPE_GPU, name),
      card_(index, device, name, is_default),
      target_(target_of(card_)) {}

const Facts& Gpu::facts() {
    if (!has_facts_.load()) {
        Lock lock(mutex_);
        if (!has_facts_.load()) facts_ = facts_of(card_);
        has_facts_ = true;
    }
    return facts_;
}

void Gpu::wake() try {
    facts();
    card_.context.open();
} catch (const Error& error) {
    throw Error{CL_DEVICE_NOT_AVAILABLE, error.sentence};
}

Ref<Stream> Gpu::open_stream(StreamOptions options) { return make<GpuStream>(card_, options); }

uint64_t Gpu::address_of(Storage& storage) { return address_on(card_, storage); }

void Gpu::copy_now(Copy copy) {
    address_on(card_, *copy.to.storage, true);
    Rectangle to = rectangle_of(card_, copy.to), from = rectangle_of(card_, copy.from);
    SideLane side(card_);
    claim({&card_, &*side}, copy);
    copy_and_wait(card_, *side, to, from, copy.extent);
}

Ref<Storage> Gpu::allocate_shared(uint64_t size, cl_mem_flags flags) {
    Address address = 0;
    card_.context.call(cu::allocate_managed, &address, size, REACHED_FROM_ALL_STREAMS);
    auto owner = std::make_unique<Managed>(make<Chunk>(card_.context, address));
    Ref<Storage> storage = Storage::borrow(reinterpret_cast<void*>(address), size, flags);
    storage->is_shared_virtual = true;
    storage->residence = owner.release();
    return storage;
}

Size Gpu::choose_local_size(const Size& global_size) {
    return dividing_local_size(global_size, card_.multiprocessors);
}

}  // namespace weftcl::cuda
