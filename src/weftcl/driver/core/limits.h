// Limits that are the same on every device.
#pragma once

#include "support/basics.h"

namespace weftcl::limits {

inline constexpr uint32_t MAX_CONSTANT_ARGUMENTS = 128;
inline constexpr uint32_t MAX_IMAGE_ARGUMENTS = 128;
inline constexpr uint32_t MAX_SAMPLER_ARGUMENTS = 128;

inline constexpr uint64_t MAX_2D_SIZE = 65536;
inline constexpr uint64_t MAX_3D_SIZE = 8192;
inline constexpr uint64_t MAX_ARRAY_SIZE = 8192;
inline constexpr uint64_t MAX_BUFFER_PIXELS = 1 << 27;

/// No memory of a program's lies at or above this.
inline constexpr uint64_t ADDRESS_LIMIT = uint64_t(1) << 63;

}  // namespace weftcl::limits
