// The memory behind buffers, images and SVM allocations.
#pragma once

#include "generated/opencl.h"
#include "support/pages.h"
#include "support/ref.h"

namespace weftcl {

/// What a kind of device with memory of its own keeps for an allocation: where its bytes are.
struct Residence : Pinned {
    virtual ~Residence() = default;
};

/// Bytes of host memory. Commands hold the storage that they use, so it outlives them.
class Storage final : public Counted {
public:
    /// `flags` are those of the memory object, or 0 if the storage has none.
    static Ref<Storage> allocate(uint64_t size, cl_mem_flags flags = 0);
    /// Memory of the program's. `owner` is the SVM allocation that it lies in, if any.
    static Ref<Storage> borrow(void* address, uint64_t size, cl_mem_flags flags,
                               Ref<Storage> owner = nullptr);
    /// A window on these bytes.
    Ref<Storage> part(uint64_t start, uint64_t bytes, cl_mem_flags part_flags);
    ~Storage() override;

    /// The allocation that this is a part of, or else this.
    Storage& whole() { return *whole_; }
    void populate(std::byte* start, uint64_t bytes) { whole_->allocation_.populate(start, bytes); }

    std::byte* const address;
    const uint64_t size;
    /// From the start of `whole()`.
    const uint64_t offset;
    const cl_mem_flags flags;
    /// How many bytes of a whole allocation only serve to align the rest.
    uint64_t padding = 0;
    /// Kernels see it at its host address, so memory may hold pointers to it.
    bool is_shared_virtual = false;
    /// The program can ask where kernels see it, so memory may hold pointers to it as well.
    bool has_public_address = false;
    /// Only a whole allocation has one. It is owned, and deleted before the bytes are freed.
    std::atomic<Residence*> residence{nullptr};
    /// Belongs to `host/lost_writes.h`, and is used only in a whole allocation.
    std::atomic<uint64_t> queued_writes{0};
    /// The checking mode's, which guards it. Only a whole allocation has one.
    std::shared_ptr<void> checking_state;
    /// Called when no command uses the bytes any more.
    std::function<void()> on_destruction;

private:
    Storage(std::byte* address, uint64_t size, uint64_t offset, cl_mem_flags flags)
        : address(address), size(size), offset(offset), flags(flags) {}

    Storage* whole_ = this;
    Ref<Storage> owner_;
    Allocation allocation_;
};

}  // namespace weftcl
