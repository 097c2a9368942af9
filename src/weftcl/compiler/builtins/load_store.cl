/* vloadn and vstoren. */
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
