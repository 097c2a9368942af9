#include "core/memory.h"

#include "devices/host/scheduler.h"

namespace weftcl {

Memory::~Memory() {
    for (uint64_t address : published_) context->addressed.remove(address, *storage);
    std::function<void()> call_all = destructors.take(handle_of(this));
    if (!call_all) return;
    maps_.clear();
    if (storage->is_unshared()) {
        storage = nullptr;
        call_all();
        return;
    }
    // A command still uses the bytes, and the thread that ends it must not run the program's code.
    storage->on_destruction = [call_all] { host::post_callback(call_all); };
}

void Memory::publish_addresses() {
    storage->has_public_address = true;
    published_ = device_addresses();
    for (uint64_t address : published_) context->addressed.add(address, storage);
}

std::vector<uint64_t> Memory::device_addresses() const {
    std::vector<uint64_t> addresses;
    for (const Ref<Device>& device : context->devices)
        addresses.push_back(device->processor->address_of(*storage));
    return addresses;
}

void Memory::add_map(Map map) {
    Lock lock(mutex_);
    maps_.push_back(std::move(map));
}

std::optional<Memory::Map> Memory::take_map(const void* address) {
    Lock lock(mutex_);
    auto found = std::ranges::find(maps_, address,
                                   [](const Map& map) -> const void* { return map.part->address; });
    if (found == maps_.end()) return std::nullopt;
    Map map = std::move(*found);
    maps_.erase(found);
    return map;
}

size_t Memory::map_count() {
    Lock lock(mutex_);
    return maps_.size();
}

}  // namespace weftcl
