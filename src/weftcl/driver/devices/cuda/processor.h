// A GPU as a processor.
#pragma once

#include "devices/cuda/card.h"
#include "devices/processor.h"

namespace weftcl::cuda {

class Gpu final : public Processor {
public:
    Gpu(unsigned index, int device, const std::string& name, bool is_default);

    const Facts& facts() override;
    const protocol::Target& target() override { return target_; }
    void wake() override;
    Ref<Stream> open_stream(StreamOptions options) override;
    uint64_t address_of(Storage& storage) override;
    void copy_now(Copy copy) override;
    Ref<Storage> allocate_shared(uint64_t size, cl_mem_flags flags) override;
    Size choose_local_size(const Size& global_size) override;
    Card& card() { return card_; }

private:
    Card card_;
    const protocol::Target target_;
    Mutex mutex_;
    std::atomic<bool> has_facts_{false};
    Facts facts_;
};

}  // namespace weftcl::cuda
