// The buffers of a context that kernels reach by address: cl_ext_buffer_device_address.
#pragma once

#include "devices/storage.h"
#include "support/sync.h"

namespace weftcl {

/// One map serves all devices, because CUDA keeps its addresses apart from the host's.
class DeviceAddresses : Pinned {
public:
    void add(uint64_t address, Ref<Storage> storage);
    void remove(uint64_t address, const Storage& storage);
    /// The buffer that `address` points into, or null.
    Ref<Storage> find(uint64_t address);

private:
    Mutex mutex_;
    /// The host's memory may be behind several buffers.
    std::multimap<uint64_t, Ref<Storage>> by_address_;
};

}  // namespace weftcl
