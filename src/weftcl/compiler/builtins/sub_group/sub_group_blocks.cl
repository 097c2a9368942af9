/* The block reads and writes of cl_intel_subgroups and its kin. Neighbouring lanes have
 * neighbouring elements; a vector's next element lies a sub-group further on, or a row down. */
#include "lanes.h"
#include "texel.h"

/* See handles.cl. */
#define HANDLE(KIND) \
    __attribute__((overloadable)) private void *pointer_behind(KIND) __asm("__pointer_behind");
HANDLE(read_only image2d_t)
HANDLE(write_only image2d_t)
HANDLE(read_write image2d_t)

#define ELEMENTS_(M, ...) M(__VA_ARGS__, 0)
#define DATA(T, i) ((private T *)&data)[i]

#define IN_BLOCK(p, i) (p + i * (size_t)get_max_sub_group_size())[own_lane()]
#define TO_BLOCK(T, i) IN_BLOCK(p, i) = DATA(T, i)
#define IN_MEMORY(T, suffix, N, space) \
    BUILTIN T##N intel_sub_group_block_read##suffix##N(const space T *p) { \
        return (T##N)(ELEMENTS(N, IN_BLOCK, p)); \
    } \
    BUILTIN void intel_sub_group_block_write##suffix##N(space T *p, T##N data) { \
        ELEMENTS(N, TO_BLOCK, T); \
    }

/* The first coordinate counts bytes. Reads repeat the image's edge, and writes stop at it. */
#define IMAGE_ACCESS(T) \
    typedef T unaligned_##T __attribute__((aligned(1))); \
    HELPER int last_##T(image img) { \
        return img->width * (channel_count(img) * channel_bits(img) / 8) - sizeof(T); \
    } \
    HELPER T read_##T(image img, int x, int y) { \
        if (last_##T(img) < 0) return 0; \
        x = clamp(x + (int)(own_lane() * sizeof(T)), 0, last_##T(img)); \
        return *(global unaligned_##T *)(row_at(img, clamp(y, 0, img->height - 1), 0) + x); \
    } \
    HELPER void write_##T(image img, int x, int y, T value) { \
        x += own_lane() * sizeof(T); \
        if (x >= 0 && x <= last_##T(img) && y >= 0 && y < img->height) \
            *(global unaligned_##T *)(row_at(img, y, 0) + x) = value; \
    }
FOR_UNSIGNED(IMAGE_ACCESS)

#define FROM_ROW(T, i) read_##T((image)pointer_behind(img), at.x, at.y + i)
#define TO_ROW(T, i) write_##T((image)pointer_behind(img), at.x, at.y + i, DATA(T, i))
#define IN_IMAGE(T, suffix, N, reading, writing) \
    BUILTIN T##N intel_sub_group_block_read##suffix##N(reading image2d_t img, int2 at) { \
        return (T##N)(ELEMENTS(N, FROM_ROW, T)); \
    } \
    BUILTIN void intel_sub_group_block_write##suffix##N(writing image2d_t img, int2 at, \
                                                        T##N data) { \
        ELEMENTS(N, TO_ROW, T); \
    }

#define BLOCK(...) \
    IN_MEMORY(__VA_ARGS__, global) IN_MEMORY(__VA_ARGS__, local) \
    IN_IMAGE(__VA_ARGS__, read_only, write_only) IN_IMAGE(__VA_ARGS__, read_write, read_write)
#define BLOCKS(...) \
    BLOCK(__VA_ARGS__, ) BLOCK(__VA_ARGS__, 2) BLOCK(__VA_ARGS__, 4) BLOCK(__VA_ARGS__, 8) \
    BLOCK(__VA_ARGS__, 16)
BLOCKS(uint, )
BLOCKS(uchar, _uc)
BLOCKS(ushort, _us)
BLOCKS(uint, _ui)
BLOCKS(ulong, _ul)
