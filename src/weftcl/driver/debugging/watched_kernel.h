// What `weftcl run` needs to know of a thread while it runs a kernel.
#pragma once

#include "client/loaded_code.h"

namespace weftcl::debugging {

/// While one lives, a crash of its thread names the kernel, and a profile samples the thread.
/// It must be a local variable of the function that calls the kernel.
class WatchedKernel : Pinned {
public:
    /// False without `weftcl run`, where the driver leaves the program's signals alone.
    static bool is_wanted();

    WatchedKernel(const std::string& name, const client::LoadedCode& code);
    ~WatchedKernel();

    /// That of the calling thread, or null. A signal handler may call this.
    static WatchedKernel* current();

    const std::string& name;
    const client::LoadedCode& code;

    /// The instruction that was interrupted, then likely return addresses. Each is an offset into
    /// the code, or 0 if it lies outside.
    using Sample = std::array<uint64_t, 4>;
    /// The sampler asks, the thread's signal handler answers, and the sampler collects.
    enum class Stage { IDLE, ASKED, ANSWERED };
    std::atomic<Stage> stage{Stage::IDLE};
    Sample sample{};
    int thread_id = 0;
};

}  // namespace weftcl::debugging
