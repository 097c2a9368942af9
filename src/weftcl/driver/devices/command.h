// What a queue can be asked to do, as data. Arguments have been checked by the time they get here.
#pragma once

#include "devices/launch.h"

namespace weftcl {

/// One end of a transfer.
struct Place {
    /// Null for memory of the program's.
    Ref<Storage> storage;
    /// An offset into the storage, or without one, an address.
    uint64_t start = 0;
    uint64_t row_pitch = 0, slice_pitch = 0;

    static Place at(const void* address, uint64_t row_pitch = 0, uint64_t slice_pitch = 0) {
        return {nullptr, reinterpret_cast<uintptr_t>(address), row_pitch, slice_pitch};
    }
    std::byte* on_host() const {
        return storage ? storage->address + start : reinterpret_cast<std::byte*>(start);
    }
};

/// An extent is bytes, rows and slices. It may be empty.
struct Copy {
    Place to, from;
    Size extent;
};

struct Fill {
    Place to;
    /// A power of two of bytes, up to `ALIGNMENT`.
    SmallVector<std::byte, ALIGNMENT> pattern;
    Size extent;
};

/// The reason of a `Share` after which other users of CUDA may read and write the GPU's copy.
inline constexpr cl_command_type LOAN_TO_CUDA = 0;

/// A map, an unmap or a migration. An unmap has the flags of its map, and both have just the part
/// that is mapped. SVM has no parts.
struct Share {
    cl_command_type reason;
    cl_bitfield flags;
    SmallVector<Ref<Storage>, 1> parts;
};

/// Ends after what it waits for, or if that is nothing, after all that is in the queue.
struct Marker {
    /// It also holds back all later commands.
    bool is_barrier = false;
    /// On a GPU: another library's CUDA stream whose work so far it follows, and one whose later
    /// work follows it.
    void *awaited_stream = nullptr, *signalled_stream = nullptr;
};

/// Runs code of ours on the host, on a helper thread, where it may block. The function gets 0 or
/// the failure of what the command waited for, and gives the command's status, or throws.
struct Call {
    std::function<cl_int(cl_int status)> function;
};

/// clEnqueueNativeKernel. Only a processor that `is_host` gets one.
struct NativeKernel {
    void (*function)(void* arguments);
    std::vector<std::byte> arguments;
    std::vector<Ref<Storage>> storages;
};

using Command = std::variant<Marker, Launch, Copy, Fill, Share, Call, NativeKernel>;

}  // namespace weftcl
