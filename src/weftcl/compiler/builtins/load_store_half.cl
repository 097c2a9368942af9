/* vload_half and vstore_half. The aligned forms differ only in that a vector of 3 takes the room
 * of 4. */
#include "overloads.h"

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
