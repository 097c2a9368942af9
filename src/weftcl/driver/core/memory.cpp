#include "core/memory.h"

#include "devices/host/scheduler.h"

namespace weftcl {

Memory::~Memory() {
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
