// A kernel launch. Its code is chosen by the device, as late as that can be done.
#pragma once

#include "client/kernel_code.h"
#include "devices/storage.h"
#include "support/small_vector.h"

namespace weftcl {

/// Dimensions that a launch does not use have size 1 and offset 0.
struct Range {
    uint32_t dimensions = 1;
    Size offset{0, 0, 0};
    Size global_size{1, 1, 1};
    /// The program's, or the one that the kernel requires, or else zeros.
    Size local_size{0, 0, 0};

    bool has_local_size() const { return local_size[0] != 0; }
    bool operator==(const Range&) const = default;
};

/// One kernel object's hold on a kernel's code. Launches count their references here, so that
/// threads with kernel objects of their own share no counter.
struct Routine final : Counted {
    explicit Routine(std::shared_ptr<client::KernelCode> code) : code(std::move(code)) {}

    const std::shared_ptr<client::KernelCode> code;
};

struct Launch;

/// What one run of a launch needs for itself, such as the checker's ledger.
struct Equipment : Pinned {
    /// Called once the last work-group has ended, before the command does. It must not throw.
    virtual void finish() = 0;
    /// Memory that the kernel uses. A GPU works on a copy, whose address `aim_at` is told first.
    virtual std::span<std::byte> ledger() { return {}; }
    virtual void aim_at(Launch&, uint64_t) {}
    virtual ~Equipment() = default;
};

/// What a launch takes of a GPU.
struct GpuUsage {
    /// For each thread. Local memory, as CUDA calls it, holds private arrays and spills.
    uint64_t registers, local_bytes, items_per_thread;
    /// The share of a multiprocessor's threads that the launch can keep resident.
    uint64_t occupancy_percent;
};

struct Equipper : Counted {
    /// A GPU calls `equip` only if this holds, because it then waits for each launch.
    virtual bool is_checking() const { return false; }
    virtual void note(const GpuUsage&) const {}
    /// Called when the code has been chosen, just before the run. It may change the launch's
    /// `block` and `local_argument_bytes`. If it throws, the command fails.
    virtual std::unique_ptr<Equipment> equip(Launch& launch, const protocol::Code& code,
                                             const Size& local_size) const = 0;
};

struct Launch {
    /// What the choice of code depends on. It points into `block`.
    client::LaunchFacts facts() const {
        return {.block = block.data(),
                .global_size = range.global_size,
                .local_size = range.local_size,
                .zero_offset = range.offset == Size{},
                .disjoint = is_disjoint,
                .large = is_large};
    }
    /// Whether the run leaves something for the host: what it prints, or what its checks find.
    bool has_aftermath(const protocol::Code& code) const {
        return !code.printf_calls.empty() || (equipper && equipper->is_checking());
    }
    /// Fills in the block from GLOBAL_SIZE to LOCAL_ARGUMENT_BYTES. Gives the number of groups.
    uint64_t write_sizes(const Size& local_size);

    Ref<const Routine> routine;
    Range range;
    /// The bytes of `protocol/launch.py`, not aligned. The sizes and PRINTF_BUFFER are the device's
    /// to fill in.
    SmallVector<std::byte, 272> block;
    /// What the kernel can reach: its arguments, the program's variables, and indirect pointers.
    /// It may write those whose flags lack CL_MEM_READ_ONLY.
    SmallVector<Ref<Storage>, 8> storages;
    uint64_t local_argument_bytes = 0;
    bool is_disjoint = false, is_large = false;
    Ref<const Equipper> equipper;
};

}  // namespace weftcl
