// What the checking mode remembers of a buffer between launches: what is mapped, and what written.
//
// Commands count from the moment they are queued. That is earlier than they run, so a fault can be
// missed, but a right program is never blamed.
#pragma once

#include "checking/sparse_memory.h"
#include "devices/stream.h"

namespace weftcl::checking {

/// A byte for each byte of a whole allocation, which is 0 until that one is written.
struct WrittenRecord {
    explicit WrittenRecord(uint64_t size) : bytes(size), size(size) {}

    /// Kernels write the record too, so this scans it, from where the last call stopped.
    bool is_complete();

    SparseMemory bytes;
    const uint64_t size;
    std::atomic<uint64_t> first_unwritten{0};
};

/// Gives the record of `storage.whole()`, or null if it is all written or the host can write it.
std::shared_ptr<WrittenRecord> record_of(Storage& storage);
/// Call this for a write that cannot be tracked, such as a GPU's.
void count_as_written(Storage& storage);
/// The flags of all the maps that overlap the storage, which are 0 if there is none.
cl_bitfield map_flags_of(Storage& storage);

}  // namespace weftcl::checking
