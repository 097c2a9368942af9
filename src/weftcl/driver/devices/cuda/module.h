// Loaded PTX. NVIDIA's driver turns it into machine code, and keeps that in a cache of its own.
#pragma once

#include "client/kernel_code.h"
#include "devices/cuda/card.h"
#include "devices/cuda/tuner.h"

namespace weftcl::cuda {

/// One variant of a kernel on one GPU.
class Module final : public Counted {
public:
    /// Throws, with the assembler's log if it has refused the code.
    Module(Card& card, const protocol::Code& code);
    ~Module() override;

    /// The kernel of an entry, made ready for this much dynamic shared memory.
    FunctionHandle function(size_t entry, uint64_t shared_bytes);

    Tuner tuner;
    /// The time of a recent launch, and how many launches have been asked for theirs.
    std::atomic<uint64_t> recent_ns{0}, timed_launches{0};

private:
    Card& card_;
    ModuleHandle handle_ = nullptr;
    std::vector<FunctionHandle> functions_;
    Mutex mutex_;
    std::atomic<uint64_t> allowed_shared_bytes_{0};
};

/// Gives each GPU its module of some code, and loads better code without holding up launches.
class Loader final : public client::Readiness {
public:
    explicit Loader(Card& card) : card_(card) {}

    /// Loads it now, if that has not been done. It lives at least as long as the code.
    Module& module_of(client::LoadedCode& code);
    bool is_ready(client::LoadedCode& code) override;

private:
    Card& card_;
};

}  // namespace weftcl::cuda
