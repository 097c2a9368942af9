// What a thread needs to run generated code, be it a worker or a thread of the program's.
#pragma once

#include "support/basics.h"

namespace weftcl::host {

/// Readies the calling thread until the scope ends. Kernels round to nearest and never trap,
/// whatever the program has chosen for its own code.
class KernelScope : Pinned {
public:
    /// Throws if the scratch memory cannot be had.
    KernelScope(Bytes launch_block, uint64_t arena_bytes, bool flushes_denormals);
    ~KernelScope();

    /// An aligned copy of the launch block.
    std::byte* block;
    std::byte* arena;

private:
    uint64_t programs_control_;
};

/// Whether the calling thread, which is the program's, has the stack that a kernel may need.
bool has_stack_for_kernels();

/// Gives the calling thread's scratch memory back, if it is large.
void trim_scratch();

}  // namespace weftcl::host
