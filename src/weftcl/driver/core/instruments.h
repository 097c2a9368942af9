// Where `weftcl run --check` and `--profile` enter the core.
#pragma once

#include "devices/processor.h"

namespace weftcl {

/// A launch whose arguments have just been laid out, with what is known of each.
struct Binding {
    struct Argument {
        /// What a pointer or an image points into. Null for NULL and for a stray pointer.
        Storage* storage = nullptr;
        /// The size of a local argument.
        uint64_t local_bytes = 0;
        bool is_svm_pointer = false;
    };

    Launch& launch;
    Processor& processor;
    /// The program's own arguments. The block has room for the hidden ones as well.
    std::span<const Argument> arguments;
    /// The context's SVM allocations and the launch's buffers with public addresses, by address.
    std::span<const Ref<Storage>> shared;
};

namespace checking {
/// Called for each launch if WEFTCL_CHECK is set, on any device.
void bind(const Binding& binding);
/// For each queue, so that the checking mode learns what the host writes and maps.
Ref<Stream> wrap(Ref<Stream> inner);
}  // namespace checking

namespace profiling {
/// These two are called if WEFTCL_PROFILE is set. `inner` is timed.
Ref<Stream> wrap(Ref<Stream> inner, Processor& processor);
/// A call that queues, waits or builds is about to return.
void note_call(const char* name, uint64_t start_ns);
}  // namespace profiling

}  // namespace weftcl
