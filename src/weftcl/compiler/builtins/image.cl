/* Image functions, for each kind of image. */
#include "sampling.h"

/* See handles.cl. */
#define HANDLE(KIND) \
    __attribute__((overloadable)) private void *pointer_behind(KIND) __asm("__pointer_behind");
#define IMAGE_HANDLES(kind) HANDLE(read_only kind) HANDLE(write_only kind) HANDLE(read_write kind)
HANDLE(sampler_t)

#define IMAGE(img) ((image)pointer_behind(img))
#define SAMPLER(sampler) ((uint)(ulong)pointer_behind(sampler))

/* A shape is (dimensions, width of its coordinate vector `c`, position, layer). */
#define LINE 1, , (c, 0, 0), 0
#define LINES 1, 2, (c.x, 0, 0), layer_at(IMAGE(img), c.y)
#define PLANE 2, 2, (c, 0), 0
#define PLANES 2, 4, (c.xy, 0), layer_at(IMAGE(img), c.z)
#define VOLUME 3, 4, (c.xyz), 0

/* Reads. `sampler_t s,` and its value come as arguments, since a read may have no sampler. */

#define NEAREST(name, T, COORDINATE, KIND, parameter, sampler, dims, N, position, layer) \
    BUILTIN T##4 name(KIND img, LIST parameter COORDINATE##N c) { \
        uint4 channels = fetch(IMAGE(img), dims, sampler, (COORDINATE##3)position, layer); \
        return to_color(IMAGE(img), decode_##T(IMAGE(img), channels)); \
    }

#define FILTERED(KIND, dims, N, position, layer) \
    BUILTIN float4 read_imagef(KIND img, sampler_t s, float##N c) { \
        float4 channels = sample_##dims(IMAGE(img), SAMPLER(s), (float3)position, layer); \
        return to_color(IMAGE(img), channels); \
    }

#define UNSAMPLED_READS(KIND, dims, N, ...) \
    NEAREST(read_imagef, float, int, KIND, (), NO_SAMPLER, dims, N, __VA_ARGS__) \
    NEAREST(read_imagei, int, int, KIND, (), NO_SAMPLER, dims, N, __VA_ARGS__) \
    NEAREST(read_imageui, uint, int, KIND, (), NO_SAMPLER, dims, N, __VA_ARGS__) \
    BUILTIN half4 read_imageh(KIND img, int##N c) { return CAST(half, 4, read_imagef(img, c)); }

#define SAMPLED(name, T, COORDINATE, KIND, ...) \
    NEAREST(name, T, COORDINATE, KIND, (sampler_t s,), SAMPLER(s), __VA_ARGS__)
#define SAMPLED_HALF(COORDINATE, KIND, dims, N, ...) \
    BUILTIN half4 read_imageh(KIND img, sampler_t s, COORDINATE##N c) { \
        return CAST(half, 4, read_imagef(img, s, c)); \
    }
#define SAMPLED_READS(...) \
    FILTERED(__VA_ARGS__) \
    SAMPLED(read_imagef, float, int, __VA_ARGS__) \
    SAMPLED(read_imagei, int, int, __VA_ARGS__) \
    SAMPLED(read_imagei, int, float, __VA_ARGS__) \
    SAMPLED(read_imageui, uint, int, __VA_ARGS__) \
    SAMPLED(read_imageui, uint, float, __VA_ARGS__) \
    SAMPLED_HALF(int, __VA_ARGS__) \
    SAMPLED_HALF(float, __VA_ARGS__)

/* Writes */

#define WRITE(name, T, KIND, dims, N, position, layer) \
    BUILTIN void name(KIND img, int##N c, T##4 color) { \
        uint4 channels = encode(IMAGE(img), from_color(IMAGE(img), color)); \
        put(IMAGE(img), dims, (int3)position, layer, channels); \
    }

#define WRITES(KIND, dims, N, ...) \
    WRITE(write_imagef, float, KIND, dims, N, __VA_ARGS__) \
    WRITE(write_imagei, int, KIND, dims, N, __VA_ARGS__) \
    WRITE(write_imageui, uint, KIND, dims, N, __VA_ARGS__) \
    BUILTIN void write_imageh(KIND img, int##N c, half4 color) { \
        write_imagef(img, c, CAST(float, 4, color)); \
    }

#define UNSAMPLED_ACCESS(kind, ...) \
    IMAGE_HANDLES(kind) \
    UNSAMPLED_READS(read_only kind, __VA_ARGS__) \
    UNSAMPLED_READS(read_write kind, __VA_ARGS__) \
    WRITES(write_only kind, __VA_ARGS__) \
    WRITES(read_write kind, __VA_ARGS__)
#define ALL_ACCESS(kind, ...) \
    UNSAMPLED_ACCESS(kind, __VA_ARGS__) SAMPLED_READS(read_only kind, __VA_ARGS__)

UNSAMPLED_ACCESS(image1d_buffer_t, LINE)
ALL_ACCESS(image1d_t, LINE)
ALL_ACCESS(image1d_array_t, LINES)
ALL_ACCESS(image2d_t, PLANE)
ALL_ACCESS(image2d_array_t, PLANES)
ALL_ACCESS(image3d_t, VOLUME)

/* A depth image is the red channel of a colour image. */

#define DEPTH_READ(KIND, parameter, sampler, dims, N, position, layer) \
    BUILTIN float read_imagef(KIND img, LIST parameter int##N c) { \
        uint4 channels = fetch(IMAGE(img), dims, sampler, (int3)position, layer); \
        return decode_float(IMAGE(img), channels).x; \
    }
#define DEPTH_WRITE(KIND, dims, N, position, layer) \
    BUILTIN void write_imagef(KIND img, int##N c, float depth) { \
        put(IMAGE(img), dims, (int3)position, layer, encode(IMAGE(img), (float4)depth)); \
    }
#define DEPTH_FILTERED(KIND, dims, N, position, layer) \
    BUILTIN float read_imagef(KIND img, sampler_t s, float##N c) { \
        return sample_##dims(IMAGE(img), SAMPLER(s), (float3)position, layer).x; \
    }
#define DEPTH_ACCESS(kind, ...) \
    IMAGE_HANDLES(kind) \
    DEPTH_READ(read_only kind, (), NO_SAMPLER, __VA_ARGS__) \
    DEPTH_READ(read_write kind, (), NO_SAMPLER, __VA_ARGS__) \
    DEPTH_READ(read_only kind, (sampler_t s,), SAMPLER(s), __VA_ARGS__) \
    DEPTH_FILTERED(read_only kind, __VA_ARGS__) \
    DEPTH_WRITE(write_only kind, __VA_ARGS__) \
    DEPTH_WRITE(read_write kind, __VA_ARGS__)

DEPTH_ACCESS(image2d_depth_t, PLANE)
DEPTH_ACCESS(image2d_array_depth_t, PLANES)

/* Queries */

#define QUERIES_1D(KIND) \
    BUILTIN int get_image_width(KIND img) { return IMAGE(img)->width; } \
    BUILTIN int get_image_channel_order(KIND img) { return IMAGE(img)->order; } \
    BUILTIN int get_image_channel_data_type(KIND img) { return IMAGE(img)->type; }
#define QUERIES_2D(KIND) \
    QUERIES_1D(KIND) \
    BUILTIN int get_image_height(KIND img) { return IMAGE(img)->height; } \
    BUILTIN int2 get_image_dim(KIND img) { return extent(IMAGE(img), 2).xy; }
#define QUERIES_3D(KIND) \
    QUERIES_1D(KIND) \
    BUILTIN int get_image_height(KIND img) { return IMAGE(img)->height; } \
    BUILTIN int get_image_depth(KIND img) { return IMAGE(img)->depth; } \
    BUILTIN int4 get_image_dim(KIND img) { return (int4)(extent(IMAGE(img), 3), 0); }
#define ARRAY_QUERIES(QUERIES, KIND) \
    QUERIES(KIND) \
    BUILTIN size_t get_image_array_size(KIND img) { return IMAGE(img)->array_size; }

#define QUERIES(access) \
    QUERIES_1D(access image1d_t) \
    QUERIES_1D(access image1d_buffer_t) \
    QUERIES_2D(access image2d_t) \
    QUERIES_2D(access image2d_depth_t) \
    QUERIES_3D(access image3d_t) \
    ARRAY_QUERIES(QUERIES_1D, access image1d_array_t) \
    ARRAY_QUERIES(QUERIES_2D, access image2d_array_t) \
    ARRAY_QUERIES(QUERIES_2D, access image2d_array_depth_t)
QUERIES(read_only)
QUERIES(write_only)
QUERIES(read_write)
