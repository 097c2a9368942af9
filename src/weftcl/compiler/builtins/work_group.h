/* What the functions that a whole work-group or sub-group calls have in common. */
#pragma once

#include "overloads.h"

#define SHARED COLLECTIVE BUILTIN
#define SHARED_HELPER COLLECTIVE HELPER

HELPER uint item_index(void) { return get_local_linear_id(); }
HELPER uint item_count(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

/* Expands M(T, operation, identity) for everything that can be reduced or scanned. */
#define FOR_REDUCTIONS(M) \
    REDUCTIONS(M, int, INT_MIN, INT_MAX) \
    REDUCTIONS(M, uint, 0, UINT_MAX) \
    REDUCTIONS(M, long, LONG_MIN, LONG_MAX) \
    REDUCTIONS(M, ulong, 0, ULONG_MAX) \
    REDUCTIONS(M, half, -INFINITY, INFINITY) \
    REDUCTIONS(M, float, -INFINITY, INFINITY) \
    REDUCTIONS(M, double, -INFINITY, INFINITY)
#define REDUCTIONS(M, T, lowest, highest) M(T, add, 0) M(T, min, highest) M(T, max, lowest)
#define FOR_COLLECTIVE_TYPES(M) M(int) M(uint) M(long) M(ulong) FOR_FLOATS(M)

/* Partial sums may overflow where the total does not, so integers wrap. */
#define ADD(T, SUM) HELPER T add(T x, T y) { return (SUM)x + (SUM)y; }
ADD(int, uint)
ADD(uint, uint)
ADD(long, ulong)
ADD(ulong, ulong)
ADD(half, half)
ADD(float, float)
ADD(double, double)
