// Kernel objects and their arguments.
#pragma once

#include "core/memory.h"
#include "core/program.h"

namespace weftcl {

/// What an argument has been set to.
namespace argument {
struct Unset {};
/// A value, a sampler or a NULL buffer, whose bytes are in the launch block already.
struct InBlock {};
struct Local {
    uint64_t bytes;
};
struct Pointer {
    const void* address;
};
struct DevicePointer {
    uint64_t address;
};
/// Being an argument does not keep memory alive.
using Value = std::variant<Unset, InBlock, Local, Pointer, DevicePointer, Weak<Memory>>;
}  // namespace argument

/// All that a program has set on a kernel.
struct Arguments {
    /// The template of the launch block.
    std::vector<std::byte> block;
    std::vector<argument::Value> values;
    /// Allocations that the kernel reaches through pointers in memory.
    std::vector<const void*> indirect_pointers, indirect_unified_pointers;
    std::vector<uint64_t> indirect_device_pointers;
    /// For host, device and shared USM: whether it may reach any allocation in that way.
    std::array<bool, 3> reaches_unified{};

    uint64_t local_bytes() const;
    bool are_all_set() const;
};

class Kernel final : public InContext {
public:
    using Handle = cl_kernel;
    static constexpr ObjectKind KIND{8, "kernel", CL_INVALID_KERNEL};

    /// The kernel as it has been built for one device.
    struct OnDevice {
        Ref<Device> device;
        Ref<Executable> executable;
        Ref<const Routine> routine;

        const protocol::Kernel& description() const { return routine->code->description(); }
    };

    Kernel(Ref<Program> program, std::string_view name);
    ~Kernel() override { program->remove_kernel(); }

    /// Its arguments are the same on every device.
    const protocol::Kernel& description() const { return builds_[0].description(); }
    const std::string& name() const { return description().name; }
    const OnDevice& on(const Device& device) const;

    /// Another kernel object, with the arguments that this one has now.
    Ref<Kernel> clone();
    void set(size_t index, argument::Value value);
    /// `bytes` are as many as the argument's slot has.
    void set_bytes(size_t index, const void* bytes);
    void require_arguments();
    /// Calls `use` with the arguments, under the kernel's lock.
    template <class Use> auto with_arguments(Use use) {
        Lock lock(mutex_);
        return use(arguments_);
    }

    const Ref<Program> program;

private:
    void add_builds(std::span<const Program::Built> executables, std::string_view name);

    std::vector<OnDevice> builds_;
    Mutex mutex_;
    Arguments arguments_;
};

}  // namespace weftcl
