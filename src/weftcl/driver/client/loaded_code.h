// Generated code in this process.
#pragma once

#include "generated/messages.h"

namespace weftcl::client {

/// A variant of a kernel. It lives as long as its `KernelCode`.
struct LoadedCode : Pinned {
    using Entry = void (*)(const void* block, uint64_t first_group, uint64_t end_group,
                           void* arena);

    explicit LoadedCode(protocol::Code code) : code(std::move(code)) {}
    ~LoadedCode();

    /// Maps the shared object in `code.image`, and sets `entry`. Throws `Error`.
    ///
    /// `dlopen` would do this under a lock that the program may hold while it waits for the kernel.
    /// The pages belong to no file on disk, so nothing that befalls the cache can fault them.
    void map(std::string_view name);

    protocol::Code code;
    /// Null for a GPU.
    Entry entry = nullptr;
    /// Where the shared object lies, from its address 0.
    std::span<std::byte> memory;
    /// What `dlopen` gave, for code with `debug_path`. It owns `memory` then.
    void* library = nullptr;
    /// 0 until the code has been sampled. The sampler guards this field.
    mutable uint64_t number_in_profile = 0;
    /// What a work-item has lately taken on the host, or 0 if none has been timed.
    mutable std::atomic<float> item_ns{0};
    /// A GPU's own form of the code. The device guards this field.
    std::shared_ptr<void> module;
};

}  // namespace weftcl::client
