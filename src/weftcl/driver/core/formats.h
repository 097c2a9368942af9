// Image kinds and formats.
#pragma once

#include "generated/opencl.h"
#include "support/small_vector.h"

namespace weftcl::formats {

/// Width, height, depth and array size; 0 where a kind of image has none.
using MaxSizes = std::array<uint64_t, 4>;

/// Nothing if `image_type` is not a kind of image.
std::optional<MaxSizes> max_sizes(cl_uint image_type);
/// Whether it has slices or layers.
bool is_layered(cl_uint image_type);

/// Whether OpenCL has such a format, offered here or not.
bool is_valid(cl_image_format format);
std::vector<cl_image_format> offered(cl_uint image_type);

// These two take a format that is offered.
uint64_t pixel_bytes(cl_image_format format);
/// Converts four floats or integers, or one depth, as write_image does.
SmallVector<std::byte, ALIGNMENT> encode_pixel(cl_image_format format, const void* color);

}  // namespace weftcl::formats
