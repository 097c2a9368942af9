// Transfers of pageable memory, through pinned memory of our own.
//
// CUDA stages such memory too, but on one core, whose speed is a fraction of the bus's.
#pragma once

#include "devices/cuda/card.h"

namespace weftcl::cuda {

inline constexpr uint64_t SMALLEST_PARALLEL_COPY = 8 * STAGING_BYTES;

/// Copies between the GPU and pageable memory, which is the target if `reads`, on several cores.
void copy_in_parallel(Card& card, Address to, Address from, uint64_t size, bool reads);

/// Reads up to `STAGING_BYTES` after the lane's work, with one wait for both.
/// False, with `to` untouched, if that takes longer than `patience_ns`.
bool read_soon(Card& card, Lane& lane, std::byte* to, Address from, uint64_t size,
               uint64_t patience_ns);

}  // namespace weftcl::cuda
