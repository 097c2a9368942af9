#include "core/device_addresses.h"

namespace weftcl {

void DeviceAddresses::add(uint64_t address, Ref<Storage> storage) {
    Lock lock(mutex_);
    by_address_.emplace(address, std::move(storage));
}

void DeviceAddresses::remove(uint64_t address, const Storage& storage) {
    Lock lock(mutex_);
    auto [entry, end] = by_address_.equal_range(address);
    while (entry != end) entry = entry->second == &storage ? by_address_.erase(entry) : ++entry;
}

Ref<Storage> DeviceAddresses::find(uint64_t address) {
    Lock lock(mutex_);
    auto after = by_address_.upper_bound(address);
    if (after == by_address_.begin()) return nullptr;
    const auto& [start, storage] = *--after;
    return address - start < storage->size ? storage : nullptr;
}

}  // namespace weftcl
