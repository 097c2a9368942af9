/* From coordinates to texels. Whatever the coordinates and the sampler, no access leaves the image.
 *
 * A position has three coordinates, which are 0 where the image has no such dimension (its size
 * there is 1). The layer of an array is apart, since samplers do not apply to it. */
#pragma once

#include "texel.h"

#define ADDRESS_BITS 0xe
#define NO_SAMPLER (CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST)

HELPER bool addresses(uint sampler, uint mode) { return (sampler & ADDRESS_BITS) == mode; }

/* `dims` tells the compiler which sizes are 1. */
HELPER int3 extent(image img, int dims) {
    return (int3)(img->width, dims > 1 ? img->height : 1, dims > 2 ? img->depth : 1);
}

HELPER bool is_inside(int3 at, int3 size) { return all(as_uint3(at) < as_uint3(size)); }

HELPER int layer_at(image img, int index) { return clamp(index, 0, img->array_size - 1); }
HELPER int layer_at(image img, float index) {
    return (int)rint(min(max(0.0f, index), (float)(img->array_size - 1)));
}

/* The channels of one texel. Those of the border are 0, in every format. */
HELPER uint4 fetch(image img, int dims, uint sampler, int3 at, int layer) {
    int3 size = extent(img, dims);
    if (addresses(sampler, CLK_ADDRESS_REPEAT))
        at = at < 0 ? at + size : at >= size ? at - size : at;
    int3 within = clamp(at, (int3)0, size - 1);
    uint4 words = load_words(img, row_at(img, within.y, within.z + layer), within.x);
    bool is_border = addresses(sampler, CLK_ADDRESS_CLAMP) && !is_inside(at, size);
    return unpack(img, is_border ? (uint4)0 : words);
}

/* A position in units of texels, folded into the image by the modes that repeat. */
HELPER float3 in_texels(image img, int dims, uint sampler, float3 at) {
    if (addresses(sampler, CLK_ADDRESS_REPEAT)) at -= floor(at);
    if (addresses(sampler, CLK_ADDRESS_MIRRORED_REPEAT)) at = fabs(at - 2 * rint(0.5f * at));
    return sampler & CLK_NORMALIZED_COORDS_TRUE ? at * CAST(float, 3, extent(img, dims)) : at;
}

/* A whole number as an index. All that lie further out than these limits read the same. */
HELPER int3 to_index(int dims, float3 whole) {
    int3 index = CAST(int, 3, min(max((float3)-2, whole), 0x1p30f));
    return (int3)(index.x, dims > 1 ? index.y : 0, dims > 2 ? index.z : 0);
}

HELPER uint4 fetch(image img, int dims, uint sampler, float3 at, int layer) {
    int3 nearest = to_index(dims, floor(in_texels(img, dims, sampler, at)));
    return fetch(img, dims, sampler, nearest, layer);
}

/* Linear filtering: `filter_<n>` blends the 2^n texels from `corner` on. */

HELPER float4 filter_0(image img, int dims, uint sampler, int3 corner, int layer, float3 weight) {
    return decode_float(img, fetch(img, dims, sampler, corner, layer));
}

#define FILTER(name, inner, axis) \
    HELPER float4 name(image img, int dims, uint sampler, int3 corner, int layer, float3 weight) { \
        float4 first = inner(img, dims, sampler, corner, layer, weight); \
        corner.axis += 1; \
        float4 second = inner(img, dims, sampler, corner, layer, weight); \
        return mad(second, (float4)weight.axis, first * (1 - weight.axis)); \
    }
FILTER(filter_1, filter_0, x)
FILTER(filter_2, filter_1, y)
FILTER(filter_3, filter_2, z)

#define SAMPLE(dims) \
    HELPER float4 sample_##dims(image img, uint sampler, float3 at, int layer) { \
        if (!(sampler & CLK_FILTER_LINEAR)) \
            return decode_float(img, fetch(img, dims, sampler, at, layer)); \
        float3 centred = in_texels(img, dims, sampler, at) - 0.5f, corner = floor(centred); \
        return filter_##dims(img, dims, sampler, to_index(dims, corner), layer, centred - corner); \
    }
SAMPLE(1)
SAMPLE(2)
SAMPLE(3)

/* A write outside the image is dropped. */
HELPER void put(image img, int dims, int3 at, int layer, uint4 channels) {
    if (is_inside(at, extent(img, dims)))
        store_words(img, row_at(img, at.y, at.z + layer), at.x, pack(img, channels));
}
