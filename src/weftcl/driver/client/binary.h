// Building programs. Each step looks in the disk cache, and asks the service only if it must.
#pragma once

#include "client/kernel_code.h"

namespace weftcl::client {

/// A program for one target: an object, a library, an executable or imported IL. It never changes,
/// and any thread may use it.
class Binary {
public:
    explicit Binary(std::shared_ptr<Program> program);

    protocol::Kind kind() const;
    /// Only an executable has kernels and variables.
    const std::vector<protocol::Kernel>& kernels() const;
    uint64_t variable_bytes() const;
    /// Fills the block of program-scope variables, which kernels will find at `address`.
    void initialize_variables(void* block, uint64_t address) const;
    /// The bytes of CL_PROGRAM_BINARIES.
    std::string_view stored() const;
    const protocol::Target& target() const;

    /// The code of `kernels()[index]`. Call this when a kernel object is made: it never waits, and
    /// lets idle cores begin on the kernel.
    std::shared_ptr<KernelCode> code_of(size_t index) const;

private:
    std::shared_ptr<Program> program_;
    std::vector<std::shared_ptr<KernelCode>> code_;
};

using BinaryRef = std::shared_ptr<const Binary>;

struct Outcome {
    protocol::Refusal refusal = protocol::Refusal::none;
    /// The build log, or why the input is refused.
    std::string log;
    /// Null if there is a refusal.
    BinaryRef binary;
    /// From `read_il`: the id and the size of each specialization constant.
    std::vector<std::array<uint64_t, 2>> constants;
};

// Each of these waits for its result.
Outcome build(std::string_view source, std::string_view options, const protocol::Target& target);
Outcome build(const Binary& given, std::string_view options);
Outcome compile(std::string_view source, const std::vector<protocol::Header>& headers,
                std::string_view options, const protocol::Target& target);
Outcome compile(const Binary& intermediate, std::string_view options);
Outcome link(const std::vector<BinaryRef>& inputs, std::string_view options,
             const protocol::Target& target);
/// Takes a stored binary, SPIR 1.2 or SPIR-V.
Outcome read_binary(std::string_view bytes, const protocol::Target& target);
/// Gives an intermediate binary, to build or compile. Read the IL again when its constants change.
Outcome read_il(std::string_view il, const std::vector<protocol::Constant>& constants,
                const protocol::Target& target);

/// Call this when a context is made. It starts the service, unless the program has run before.
void expect_builds();

}  // namespace weftcl::client
