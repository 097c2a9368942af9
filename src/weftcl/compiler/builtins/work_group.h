/* What the functions that a whole work-group or sub-group calls have in common. */
#pragma once

#include "overloads.h"

#define SHARED COLLECTIVE BUILTIN
#define SHARED_HELPER COLLECTIVE HELPER

HELPER uint item_index(void) { return get_local_linear_id(); }
HELPER uint item_count(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

/* Each of these expands M(T, operation, identity) for things that can be reduced or scanned: first
 * those of OpenCL C 2.0, then those that extensions add. */
#define FOR_REDUCTIONS(M) \
    INTEGER_SUMS(M, int) INTEGER_SUMS(M, uint) INTEGER_SUMS(M, long) INTEGER_SUMS(M, ulong) \
    FOR_FLOATS(FLOAT_SUMS, M)
#define FOR_NARROW_REDUCTIONS(M) \
    INTEGER_SUMS(M, char) INTEGER_SUMS(M, uchar) INTEGER_SUMS(M, short) INTEGER_SUMS(M, ushort)
#define FOR_PRODUCTS_AND_BITS(M) FOR_TYPES(PRODUCT, M) FOR_INTEGERS(BITWISE, M)

#define INTEGER_SUMS(M, T) M(T, add, 0) M(T, min, HIGHEST(T)) M(T, max, LOWEST(T))
#define FLOAT_SUMS(M, T) M(T, add, 0) M(T, min, INFINITY) M(T, max, -INFINITY)
#define PRODUCT(M, T) M(T, mul, 1)
#define BITWISE(M, T) M(T, and, ~0) M(T, or, 0) M(T, xor, 0)

/* Partial results may overflow where the total does not, so integers wrap. */
#define COMBINATIONS(WIDE, T) \
    HELPER T combine_add(T x, T y) { return (WIDE)x + (WIDE)y; } \
    HELPER T combine_mul(T x, T y) { return (WIDE)x * (WIDE)y; } \
    HELPER T combine_min(T x, T y) { return min(x, y); } \
    HELPER T combine_max(T x, T y) { return max(x, y); }
#define INTEGER_COMBINATIONS(T) \
    COMBINATIONS(ulong, T) \
    HELPER T combine_and(T x, T y) { return x & y; } \
    HELPER T combine_or(T x, T y) { return x | y; } \
    HELPER T combine_xor(T x, T y) { return x ^ y; }
#define FLOAT_COMBINATIONS(T) COMBINATIONS(T, T)
FOR_INTEGERS(INTEGER_COMBINATIONS)
FOR_FLOATS(FLOAT_COMBINATIONS)

/* The reductions and scans of truth values, from those of bits: LOGICAL(work_group_, and). */
#define LOGICAL(prefix, operation) \
    LOGICAL_FORM(prefix##reduce_, operation) \
    LOGICAL_FORM(prefix##scan_inclusive_, operation) \
    LOGICAL_FORM(prefix##scan_exclusive_, operation)
#define LOGICAL_FORM(form, operation) \
    SHARED int form##logical_##operation(int x) { return form##operation((int)(x != 0)) != 0; }
