// Copies and fills of rectangles, as calls of CUDA. Host and device addresses can be mixed.
#pragma once

#include "devices/cuda/card.h"

namespace weftcl::cuda {

struct Rectangle {
    Address start;
    uint64_t row_pitch = 0, slice_pitch = 0;
};

/// CUDA takes a copy of this much pageable memory, without waiting for earlier work.
inline constexpr uint64_t INLINE_WRITE_BYTES = 64 << 10;

/// Whether the address is plain host memory, which the GPU cannot reach.
bool is_pageable(const Context& context, Address address);

/// These two only issue the work. An extent is bytes, rows and slices, and is not empty.
void issue_copy(Lane& lane, Rectangle to, Rectangle from, const Size& extent);
void issue_fill(Lane& lane, Rectangle to, Bytes pattern, const Size& extent);

/// For ends that may be pageable. The lane is idle, or soon will be.
void copy_and_wait(Card& card, Lane& lane, Rectangle to, Rectangle from, const Size& extent);

}  // namespace weftcl::cuda
