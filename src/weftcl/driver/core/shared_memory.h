// The allocations of a context that kernels reach by plain pointers.
#pragma once

#include "devices/storage.h"
#include "support/sync.h"

namespace weftcl {

/// How an allocation of unified shared memory was asked for. SVM has the defaults.
struct UnifiedKind {
    cl_uint type = CL_MEM_TYPE_UNKNOWN_INTEL;
    cl_device_id device = nullptr;
    cl_bitfield flags = 0;
};

class SharedMemory : Pinned {
public:
    struct Entry {
        Ref<Storage> storage;
        UnifiedKind kind;
    };

    void add(Ref<Storage> storage, UnifiedKind kind = {});
    /// False if no allocation starts there.
    bool remove(const void* address);
    /// The allocation that `address` points into, or null.
    Ref<Storage> find(const void* address) { return entry_at(address).storage; }
    Entry entry_at(const void* address);
    /// By address.
    std::vector<Ref<Storage>> all();
    /// Whether one of them is past `SMALL_LIMIT`. Any kernel may load a pointer into it.
    bool has_large() const { return large_count_.load(std::memory_order_relaxed) != 0; }

private:
    Mutex mutex_;
    std::map<uintptr_t, Entry> by_address_;
    std::atomic<size_t> large_count_{0};
};

}  // namespace weftcl
