/* cl_khr_extended_bit_ops. A shift takes its count modulo the width, so empty fields go apart. */
#include "overloads.h"

#define U(T, N) UNSIGNED(T, N)
/* A count as a scalar of the element's type, which a vector's operators demand. */
#define PLACES(T, n) ((U(T, ))((n) & (BITS(T) - 1)))

#define BIT_FIELDS(T, N) \
    BUILTIN T##N bitfield_insert(T##N base, T##N insert, uint offset, uint count) { \
        U(T, ) ones = count ? (U(T, ))~0UL >> PLACES(T, -count) : 0; \
        U(T, ) field = ones << PLACES(T, offset); \
        U(T, N) moved = AS(U(T, N), insert) << PLACES(T, offset); \
        return AS(T##N, (U(T, N))((AS(U(T, N), base) & (U(T, ))~field) | (moved & field))); \
    } \
    EXTRACTION(signed, SIGNED(T, N), T, N) \
    EXTRACTION(unsigned, U(T, N), T, N) \
    BUILTIN T##N bit_reverse(T##N base) { return __builtin_elementwise_bitreverse(base); }

#define EXTRACTION(kind, RESULT, T, N) \
    BUILTIN RESULT bitfield_extract_##kind(T##N base, uint offset, uint count) { \
        U(T, N) at_top = AS(U(T, N), base) << PLACES(T, -(offset + count)); \
        return count ? (RESULT)(AS(RESULT, at_top) >> PLACES(T, -count)) : (RESULT)0; \
    }

FOR_INTEGERS(FOR_WIDTHS, BIT_FIELDS)
