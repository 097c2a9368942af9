#include "core/shared_memory.h"

#include "generated/layouts.h"

namespace weftcl {

using protocol::launch::SMALL_LIMIT;

void SharedMemory::add(Ref<Storage> storage, UnifiedKind kind) {
    storage->is_shared_virtual = storage->whole().is_shared_virtual = true;
    Lock lock(mutex_);
    large_count_ += storage->size >= SMALL_LIMIT;
    auto address = reinterpret_cast<uintptr_t>(storage->address);
    by_address_[address] = {std::move(storage), kind};
}

bool SharedMemory::remove(const void* address) {
    Ref<Storage> removed;  // It is freed after the lock.
    Lock lock(mutex_);
    auto found = by_address_.find(reinterpret_cast<uintptr_t>(address));
    if (found == by_address_.end()) return false;
    removed = std::move(found->second.storage);
    by_address_.erase(found);
    large_count_ -= removed->size >= SMALL_LIMIT;
    return true;
}

SharedMemory::Entry SharedMemory::entry_at(const void* address) {
    if (!address) return {};
    auto number = reinterpret_cast<uintptr_t>(address);
    Lock lock(mutex_);
    auto after = by_address_.upper_bound(number);
    if (after == by_address_.begin()) return {};
    const auto& [start, entry] = *--after;
    return number - start < entry.storage->size ? entry : Entry{};
}

std::vector<Ref<Storage>> SharedMemory::all() {
    std::vector<Ref<Storage>> storages;
    Lock lock(mutex_);
    storages.reserve(by_address_.size());
    for (const auto& [start, entry] : by_address_) storages.push_back(entry.storage);
    return storages;
}

}  // namespace weftcl
