// Which copies of an allocation's bytes are current: the host's, or some GPU's.
//
// A command claims the bytes that it uses just before it is issued, and those that are elsewhere
// are then fetched. Claims go by ranges, so devices can write different sub-buffers at the same
// time. SVM allocations are outside all this: every device reaches them at the same address.
#pragma once

#include "devices/command.h"
#include "devices/cuda/card.h"

namespace weftcl::cuda {

inline constexpr unsigned MAX_GPUS = 63;

/// Who claims: a lane of a card, or with both null, the host.
struct Claimant {
    Card* card = nullptr;
    Lane* lane = nullptr;
};

/// Where a GPU's kernels find the storage. The first call allocates.
Address address_on(Card& card, Storage& storage, bool must_be_idle = false);

/// Takes another library's memory as the only copy of a storage that no command has used.
void adopt(Card& card, Storage& storage, Address address);

/// Claims all that a command reads or writes. The storages must live until it has been issued.
void claim(Claimant claimant, const Command& command);

/// Pinned memory moves at the bus's full speed, but all of it has to be in RAM. So this pins only
/// where it pays.
void pin_for_map(Card& card, Storage& part);

}  // namespace weftcl::cuda
