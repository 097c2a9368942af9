/* Texels to and from memory. The format is a constant where this is inlined, so no test remains.
 *
 * A texel is handled in three forms: `words` as it lies in memory, `channels` in the order of
 * memory with 32 bits each, and `color` in the order red, green, blue, alpha. */
#pragma once

#include "overloads.h"

typedef const private weft_image *image;

/* What all of a kernel's images share is folded here once, and not again at each access. */
HELPER int order_of(image img) { return __weft_common_channel_order() ?: img->order; }
HELPER int type_of(image img) { return __weft_common_channel_type() ?: img->type; }

HELPER int channel_count(image img) {
    switch (order_of(img)) {
    case CLK_RG: case CLK_RA: return 2;
    case CLK_RGBA: case CLK_BGRA: case CLK_ARGB: case CLK_ABGR: return 4;
    default: return 1;
    }
}

HELPER uint channel_bits(image img) {
    switch (type_of(img)) {
    case CLK_SNORM_INT8: case CLK_UNORM_INT8:
    case CLK_SIGNED_INT8: case CLK_UNSIGNED_INT8: return 8;
    case CLK_SIGNED_INT32: case CLK_UNSIGNED_INT32: case CLK_FLOAT: return 32;
    default: return 16;
    }
}

HELPER uint channel_mask(image img) { return UINT_MAX >> (32 - channel_bits(img)); }

HELPER bool is_snorm(image img) {
    return type_of(img) == CLK_SNORM_INT8 || type_of(img) == CLK_SNORM_INT16;
}

/* The channel value that stands for 1.0 in a normalized format. */
HELPER float full_scale(image img) { return channel_mask(img) >> is_snorm(img); }

/* Memory */

typedef uint2 texel_64 __attribute__((aligned(4)));
typedef uint4 texel_128 __attribute__((aligned(4)));

HELPER global uchar *row_at(image img, int y, int slice) {
    return img->data + y * img->row_pitch + slice * img->slice_pitch;
}

HELPER uint4 load_words(image img, const global uchar *row, int x) {
    switch (channel_count(img) * channel_bits(img)) {
    case 8: return (uint4)(row[x], 0, 0, 0);
    case 16: return (uint4)(((const global ushort *)row)[x], 0, 0, 0);
    case 32: return (uint4)(((const global uint *)row)[x], 0, 0, 0);
    case 64: return (uint4)(((const global texel_64 *)row)[x], 0, 0);
    default: return ((const global texel_128 *)row)[x];
    }
}

HELPER void store_words(image img, global uchar *row, int x, uint4 words) {
    switch (channel_count(img) * channel_bits(img)) {
    case 8: row[x] = words.x; break;
    case 16: ((global ushort *)row)[x] = words.x; break;
    case 32: ((global uint *)row)[x] = words.x; break;
    case 64: ((global texel_64 *)row)[x] = words.xy; break;
    default: ((global texel_128 *)row)[x] = words;
    }
}

/* Words and channels */

HELPER uint4 unpack(image img, uint4 words) {
    switch (channel_bits(img)) {
    case 8: return words.xxxx >> (uint4)(0, 8, 16, 24) & 0xffu;
    case 16: return words.xxyy >> (uint4)(0, 16, 0, 16) & 0xffffu;
    default: return words;
    }
}

HELPER uint4 pack(image img, uint4 channels) {
    uint4 c = channels & channel_mask(img);
    switch (channel_bits(img)) {
    case 8: return (uint4)(c.x | c.y << 8 | c.z << 16 | c.w << 24, 0, 0, 0);
    case 16: return (uint4)(c.even | c.odd << 16, 0, 0);
    default: return c;
    }
}

/* Channels and their values */

HELPER int4 decode_int(image img, uint4 channels) {
    uint spare = 32 - channel_bits(img);
    return as_int4(channels << spare) >> spare;
}

HELPER uint4 decode_uint(image img, uint4 channels) { return channels; }

/* Multiplying by the reciprocal is within the 1.5 ulp allowed, and exact at full scale. */
HELPER float4 decode_float(image img, uint4 channels) {
    if (type_of(img) == CLK_FLOAT) return as_float4(channels);
    if (type_of(img) == CLK_HALF_FLOAT) return CAST(float, 4, as_half4(CAST(ushort, 4, channels)));
    float unit = 1 / full_scale(img);
    if (is_snorm(img)) return max(CAST(float, 4, decode_int(img, channels)) * unit, -1.0f);
    return CAST(float, 4, as_int4(channels)) * unit;
}

HELPER uint4 encode(image img, uint4 values) { return min(values, channel_mask(img)); }

HELPER uint4 encode(image img, int4 values) {
    int highest = channel_mask(img) >> 1;
    return as_uint4(clamp(values, ~highest, highest));
}

HELPER uint4 encode(image img, float4 values) {
    if (type_of(img) == CLK_FLOAT) return as_uint4(values);
    if (type_of(img) == CLK_HALF_FLOAT) return CAST(uint, 4, as_ushort4(CAST(half, 4, values)));
    float4 high = full_scale(img), low = 0, scaled = values * high;
    if (is_snorm(img)) low = -high - 1, scaled = isnan(scaled) ? 0 : scaled;
    return as_uint4(CAST(int, 4, rint(min(max(low, scaled), high))));
}

/* Channel orders */

#define REORDER(T) \
    HELPER T##4 to_color(image img, T##4 c) { \
        switch (order_of(img)) { \
        case CLK_A: return (T##4)(0, 0, 0, c.x); \
        case CLK_RG: return (T##4)(c.xy, 0, 1); \
        case CLK_RA: return (T##4)(c.x, 0, 0, c.y); \
        case CLK_RGBA: return c; \
        case CLK_BGRA: return c.zyxw; \
        case CLK_ARGB: return c.yzwx; \
        case CLK_ABGR: return c.wzyx; \
        case CLK_INTENSITY: return c.xxxx; \
        case CLK_LUMINANCE: return (T##4)(c.xxx, 1); \
        default: return (T##4)(c.x, 0, 0, 1); \
        } \
    } \
    HELPER T##4 from_color(image img, T##4 color) { \
        switch (order_of(img)) { \
        case CLK_A: return color.wwww; \
        case CLK_RA: return color.xwww; \
        case CLK_BGRA: return color.zyxw; \
        case CLK_ARGB: return color.wxyz; \
        case CLK_ABGR: return color.wzyx; \
        default: return color; \
        } \
    }
REORDER(int)
REORDER(uint)
REORDER(float)
