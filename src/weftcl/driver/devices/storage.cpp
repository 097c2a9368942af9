#include "devices/storage.h"

#include "support/error.h"

namespace weftcl {

Ref<Storage> Storage::allocate(uint64_t size, cl_mem_flags flags) {
    Allocation allocation(size);
    if (!allocation.data())
        fail(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the system refused to give {} bytes", size);
    Ref<Storage> storage = borrow(allocation.data(), size, flags);
    storage->allocation_ = std::move(allocation);
    return storage;
}

Ref<Storage> Storage::borrow(void* address, uint64_t size, cl_mem_flags flags, Ref<Storage> owner) {
    auto storage =
        Ref<Storage>::adopt(new Storage(static_cast<std::byte*>(address), size, 0, flags));
    storage->is_shared_virtual = owner && owner->is_shared_virtual;
    storage->owner_ = std::move(owner);
    return storage;
}

Ref<Storage> Storage::part(uint64_t start, uint64_t bytes, cl_mem_flags part_flags) {
    auto part =
        Ref<Storage>::adopt(new Storage(address + start, bytes, offset + start, part_flags));
    part->is_shared_virtual = is_shared_virtual;
    part->has_public_address = has_public_address;
    part->whole_ = whole_;
    part->owner_ = Ref(this);
    return part;
}

Storage::~Storage() {
    delete residence.load();
    if (on_destruction) on_destruction();
}

}  // namespace weftcl
