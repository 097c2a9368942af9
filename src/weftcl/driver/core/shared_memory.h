// The allocations of a context that kernels reach by plain pointers.
#pragma once

#include "devices/storage.h"
#include "support/sync.h"

namespace weftcl {

class SharedMemory : Pinned {
public:
    void add(Ref<Storage> storage);
    /// False if no allocation starts there.
    bool remove(const void* address);
    /// The allocation that `address` points into, or null.
    Ref<Storage> find(const void* address);
    /// By address.
    std::vector<Ref<Storage>> all();
    /// Whether one of them is past `SMALL_LIMIT`. Any kernel may load a pointer into it.
    bool has_large() const { return large_count_.load(std::memory_order_relaxed) != 0; }

private:
    Mutex mutex_;
    std::map<uintptr_t, Ref<Storage>> by_address_;
    std::atomic<size_t> large_count_{0};
};

}  // namespace weftcl
