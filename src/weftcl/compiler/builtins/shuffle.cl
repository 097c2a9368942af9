/* shuffle and shuffle2, from M elements to N. */
#include "overloads.h"

#define PICK(x, i) x[mask[i]]

/* LLVM sees one permutation only if the indices come straight from a vector. */
#define SHUFFLE(T, M, N) \
    BUILTIN T##N shuffle(T##M x, UNSIGNED(T, N) mask) { \
        mask &= (UNSIGNED(T, N))(M - 1); \
        return (T##N)(ELEMENTS(N, PICK, x)); \
    } \
    BUILTIN T##N shuffle2(T##M x, T##M y, UNSIGNED(T, N) mask) { \
        const UNSIGNED(T, N) second = M; \
        return (mask & second) == second ? shuffle(y, mask) : shuffle(x, mask); \
    }
#define FROM(T, M) SHUFFLE(T, M, 2) SHUFFLE(T, M, 4) SHUFFLE(T, M, 8) SHUFFLE(T, M, 16)
#define SHUFFLES(T) FROM(T, 2) FROM(T, 4) FROM(T, 8) FROM(T, 16)
FOR_TYPES(SHUFFLES)
