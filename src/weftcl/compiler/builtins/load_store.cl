/* vloadn, vstoren and their half forms. */
#include "overloads.h"

#define UNALIGNED(T, N) typedef T##N unaligned_##T##N __attribute__((aligned(sizeof(T))));
FOR_TYPES(FOR_VECTOR_WIDTHS, UNALIGNED)

/* Width 3 goes by elements: an access to the whole vector would touch a fourth. */
#define FOR_EVEN_WIDTHS(M, ...) \
    M(__VA_ARGS__, 2) M(__VA_ARGS__, 4) M(__VA_ARGS__, 8) M(__VA_ARGS__, 16)

#define LOAD(T, space, N) \
    BUILTIN T##N vload##N(size_t offset, const space T *p) { \
        return ((const space unaligned_##T##N *)p)[offset]; \
    }
#define LOADS(T, space) \
    FOR_EVEN_WIDTHS(LOAD, T, space) \
    BUILTIN T##3 vload3(size_t offset, const space T *p) { \
        p += 3 * offset; \
        return (T##3)(p[0], p[1], p[2]); \
    }
FOR_TYPES(FOR_SPACES, LOADS)

#define STORE(T, space, N) \
    BUILTIN void vstore##N(T##N x, size_t offset, space T *p) { \
        ((space unaligned_##T##N *)p)[offset] = x; \
    }
#define STORES(T, space) \
    FOR_EVEN_WIDTHS(STORE, T, space) \
    BUILTIN void vstore3(T##3 x, size_t offset, space T *p) { \
        p += 3 * offset; \
        p[0] = x.x, p[1] = x.y, p[2] = x.z; \
    }
FOR_TYPES(FOR_WRITABLE_SPACES, STORES)

/* Half forms. The aligned ones differ only in that a vector of 3 takes the room of 4. */

#define LOAD_HALF(T, space) \
    BUILTIN T vload_half(size_t offset, const space half *p) { return p[offset]; } \
    BUILTIN T vloada_half(size_t offset, const space half *p) { return p[offset]; }
#define LOAD_HALVES(T, space, N) \
    BUILTIN T##N vload_half##N(size_t offset, const space half *p) { \
        return CAST(T, N, vload##N(offset, p)); \
    } \
    BUILTIN T##N vloada_half##N(size_t offset, const space half *p) { \
        return vload_half##N(0, p + offset * vec_step(half##N)); \
    }
FOR_SPACES(LOAD_HALF, float)
FOR_SPACES(FOR_VECTOR_WIDTHS, LOAD_HALVES, float)

#define FOR_ROUNDINGS(M, ...) \
    M(__VA_ARGS__, ) M(__VA_ARGS__, _rte) M(__VA_ARGS__, _rtz) M(__VA_ARGS__, _rtp) \
    M(__VA_ARGS__, _rtn)

#define STORE_HALF(T, space, mode) \
    BUILTIN void vstore_half##mode(T x, size_t offset, space half *p) { \
        p[offset] = convert_half##mode(x); \
    } \
    BUILTIN void vstorea_half##mode(T x, size_t offset, space half *p) { \
        vstore_half##mode(x, offset, p); \
    }
#define STORE_HALVES(T, space, mode, N) \
    BUILTIN void vstore_half##N##mode(T##N x, size_t offset, space half *p) { \
        vstore##N(convert_half##N##mode(x), offset, p); \
    } \
    BUILTIN void vstorea_half##N##mode(T##N x, size_t offset, space half *p) { \
        vstore_half##N##mode(x, 0, p + offset * vec_step(half##N)); \
    }
#define HALF_STORES(...) STORE_HALF(__VA_ARGS__) FOR_VECTOR_WIDTHS(STORE_HALVES, __VA_ARGS__)
FOR_WRITABLE_SPACES(FOR_ROUNDINGS, HALF_STORES, float)
FOR_WRITABLE_SPACES(FOR_ROUNDINGS, HALF_STORES, double)
