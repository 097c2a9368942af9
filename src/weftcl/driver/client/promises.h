// What a launch can promise about itself, and whether it keeps the promises of a variant.
#pragma once

#include "generated/messages.h"

namespace weftcl::client {

/// What the choice of code depends on.
struct LaunchFacts {
    /// The launch block with its arguments in place. Its header is not read.
    const void* block;
    Size global_size;
    /// The program's, or zeros if it gave none.
    Size local_size;
    bool zero_offset;
    bool disjoint;
    bool large;
};

/// All that `launch` could promise.
protocol::Variant variant_of(const LaunchFacts& launch, const protocol::Kernel& kernel);

/// Drops the promises of `variant` that `launch` does not make.
void weaken(protocol::Variant& variant, const protocol::Variant& launch);

/// A variant in the form that is quickest to test.
class Promises {
public:
    Promises(protocol::Variant variant, const protocol::Kernel& kernel);

    const protocol::Variant& variant() const { return variant_; }
    bool are_kept_by(const LaunchFacts& launch) const;

private:
    /// A number that must lie in the launch block.
    struct Word {
        uint64_t offset, size, value;
    };

    protocol::Variant variant_;
    std::vector<Word> words_;
    bool groups_are_uniform_;
    /// False if the variant names an argument that the kernel lacks.
    bool is_possible_ = true;
};

}  // namespace weftcl::client
