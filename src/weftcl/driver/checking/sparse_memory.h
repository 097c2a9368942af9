// Memory for shadows, which are large and often little used.
#pragma once

#include "support/basics.h"

namespace weftcl::checking {

/// Zeros that cost nothing until they are touched.
class SparseMemory : Pinned {
public:
    /// Throws `Error` if the system refuses.
    explicit SparseMemory(uint64_t size);
    ~SparseMemory();

    std::byte* data() const { return data_; }

private:
    std::byte* data_;
    uint64_t size_;
};

}  // namespace weftcl::checking
