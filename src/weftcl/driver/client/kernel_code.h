// PUBLIC PART (the private part follows)
#pragma once


#include "generated/messages.h"

namespace weftcl::client {

// A variant of a kernel. It lives as long as its KernelCode.
struct LoadedCode {
    using Entry = void (*)(const void *block, uint64_t first_group, uint64_t end_group, void *arena);

    protocol::Code code;          // On the CPU, `image` has been emptied.
    Entry entry = nullptr;        // Null for a GPU.
    std::shared_ptr<void> module; // A GPU's own form of the code. The device guards this field.
};

// What the choice of code depends on.
struct LaunchFacts {
    const void *block;  // The launch block with its arguments in place. The header is not read.
    protocol::Size global_size;
    protocol::Size local_size;  // The program's, or zeros if it gave none.
    bool zero_offset;
    bool disjoint;
    bool large;
};

struct Choice {
    LoadedCode *code = nullptr;  // Null if none could be made. `KernelCode::failure` says why.

    // Brief launches are only sampled, to spare them the clock.
    bool is_timed() const;
    // The wall time of the launch on its device. Any thread may call this, once, if `is_timed`.
    void record(uint64_t nanoseconds) const;
};

// For a device that is slow to load code. While it answers false, launches keep their older code.
struct Readiness {
    virtual bool is_ready(LoadedCode &code) = 0;
};

// All the code of one kernel for one target. Any thread may use it.
class KernelCode {
public:
    const protocol::Kernel &description() const;
    // The same, with the hidden arguments of checked code if that is what will run.
    const protocol::Kernel &launched_description() const;

    // A launch is being queued. Gives whether it has code; if not, compiling begins. Never waits.
    bool expect(const LaunchFacts &launch);
    // The best code for a launch that is about to run. Waits only if there is none yet.
    Choice choose(const LaunchFacts &launch, Readiness *device = nullptr);
    // The sentence for a launch that got no code. It has been printed once.
    std::string failure() const;
};

}  // namespace weftcl::client
