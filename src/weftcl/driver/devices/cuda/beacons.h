// Words of host memory in which the GPU says how far a lane has come.
//
// Asking CUDA takes over a microsecond each time, under a lock that other threads need to launch.
#pragma once

#include "devices/cuda/library.h"
#include "support/sync.h"

namespace weftcl::cuda {

using Beacon = std::atomic<uint64_t>;

class Beacons : Pinned {
public:
    Beacons(const Context& context, bool may_overlap)
        : context_(context), may_overlap_(may_overlap) {}

    /// It starts at 0, and lives as long as the process.
    Beacon& add();

    /// Has the GPU store `value` once the stream's work has ended. False if it cannot.
    ///
    /// Behind a long kernel, a kernel that was set up meanwhile stores it 3 microseconds sooner
    /// than the stream itself would. Behind a short one, there is no time for that.
    bool light(Beacon& beacon, uint64_t value, StreamHandle stream, bool follows_long_kernel);

private:
    FunctionHandle kernel();

    const Context& context_;
    const bool may_overlap_;
    Mutex mutex_;
    std::span<std::byte> unused_;
    std::atomic<unsigned> wishes_for_kernel_{0};
    std::atomic<FunctionHandle> kernel_{nullptr};
};

}  // namespace weftcl::cuda
