// Host memory for kernels.
#pragma once

#include "support/basics.h"

namespace weftcl {

/// Owns bytes that are aligned to `ALIGNMENT`, with a little slack behind them. They start as
/// zeros, but a large allocation may hold what an earlier one held.
class Allocation {
public:
    Allocation() = default;
    /// `data()` is null if the system refuses.
    explicit Allocation(size_t bytes);
    Allocation(Allocation&& other) noexcept { *this = std::move(other); }
    Allocation& operator=(Allocation&& other) noexcept {
        std::swap(data_, other.data_);
        std::swap(base_, other.base_);
        std::swap(mapped_bytes_, other.mapped_bytes_);
        std::swap(fresh_bytes_, other.fresh_bytes_);
        return *this;
    }
    ~Allocation();

    std::byte* data() const { return data_; }
    /// Gets pages for a range that is about to be written, if it may have none. Any thread may
    /// call it, and no byte changes.
    void populate(std::byte* start, size_t bytes);

private:
    std::byte* data_ = nullptr;
    std::byte* base_ = nullptr;
    /// 0 if the bytes are malloc's.
    size_t mapped_bytes_ = 0;
    /// How many bytes of a new mapping `populate` has yet to see.
    int64_t fresh_bytes_ = 0;
};

}  // namespace weftcl
