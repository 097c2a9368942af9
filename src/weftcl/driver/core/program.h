// Programs, and what has been built of them for each device.
#pragma once

#include "client/binary.h"
#include "core/context.h"

namespace weftcl {

/// A linked program on one device: its kernels' code, and its program-scope variables.
class Executable final : public Counted {
public:
    Executable(client::BinaryRef binary, Processor& processor);

    const std::vector<protocol::Kernel>& kernels() const { return binary->kernels(); }
    std::optional<size_t> index_of(std::string_view kernel) const;

    const client::BinaryRef binary;
    /// Null if it has none.
    Ref<Storage> variables;

private:
    std::map<std::string_view, size_t> indices_;
};

struct Build {
    cl_int status = CL_BUILD_NONE;
    std::string options, log;
    client::BinaryRef binary;
    Ref<Executable> executable;
};

/// The error codes of building, compiling or linking.
struct Step {
    cl_int bad_options, failure;
};

/// The module of a program that was made from SPIR-V, and the values given to its constants.
class IntermediateLanguage : Pinned {
public:
    /// Throws if the bytes are no module that the compiler reads.
    IntermediateLanguage(std::string bytes, const protocol::Target& target);

    void set_constant(cl_uint id, std::string_view value);
    /// The module with those values, to build or compile.
    client::BinaryRef specialize(const protocol::Target& target);

    const std::string bytes;

private:
    client::Outcome read(const protocol::Target& target);

    Mutex mutex_;
    std::map<uint64_t, std::string> values_;
    std::map<uint64_t, uint64_t> sizes_;
};

class Program final : public InContext {
public:
    using Handle = cl_program;
    static constexpr ObjectKind KIND{7, "program", CL_INVALID_PROGRAM};

    struct Built {
        Ref<Device> device;
        Ref<Executable> executable;
    };
    /// Makes the binary for the device of that index.
    using Maker = std::function<client::Outcome(size_t index)>;

    /// `given` has a binary for each device, or is empty.
    Program(Ref<Context> context, Devices devices, std::optional<std::string> source = {},
            std::vector<client::BinaryRef> given = {},
            std::unique_ptr<IntermediateLanguage> il = nullptr);

    /// The index of the program's device that `device` is, or is a part of.
    size_t index_of(const Device& device) const;
    /// The same, or if there is none, the indices of the parts of `device`.
    std::vector<size_t> indices_of(const Device& device) const;
    /// What a part has not built itself, it has from the device that it is a part of.
    Build build_at(size_t index);
    /// Throws if there is none.
    std::vector<Built> executables();

    /// Builds for each device. Gives the first failure, so that the caller can still notify.
    std::optional<Error> run(Step step, std::span<const size_t> indices, const std::string& options,
                             const Maker& make_binary);

    /// Gives the executables, which no build replaces until the kernel has been removed.
    std::vector<Built> add_kernel();
    void remove_kernel() { kernel_count_--; }

    const Devices devices;
    const std::optional<std::string> source;
    const std::vector<client::BinaryRef> given;
    const std::unique_ptr<IntermediateLanguage> il;

private:
    std::optional<size_t> nearest(const Device* device, bool must_be_built) const;
    std::vector<Built> list_executables() const;
    Build build_of(client::BinaryRef binary, size_t index) const;

    Mutex mutex_;
    std::vector<Build> builds_;
    std::atomic<size_t> kernel_count_{0};
};

}  // namespace weftcl
