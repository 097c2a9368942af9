/* The routines that LLVM's code generator calls where a processor cannot convert half values.
 *
 * They work on the bits, since a conversion in here would call itself. */
#include "overloads.h"

#define HALF_NORMAL 0x0400
#define HALF_INFINITY 0x7c00
#define HALF_QUIET_NAN 0x7e00
#define HALF_SIGN 0x8000

float __extendhfsf2(half x) {
    uint sign = as_ushort(x) & HALF_SIGN, size = as_ushort(x) ^ sign;
    uint normal = (size << 13) + ((127 - 15) << 23);
    uint subnormal = as_uint((float)size * 0x1p-24f);
    uint not_finite = size << 13 | as_uint(INFINITY);
    uint result = size >= HALF_INFINITY ? not_finite : size < HALF_NORMAL ? subnormal : normal;
    return as_float(sign << 16 | result);
}

half __truncdfhf2(double x) {
    const int dropped = DBL_MANT_DIG - HALF_MANT_DIG;
    double size = ABS(x);
    ulong bits = as_ulong(size) - ((1023ul - 15) << 52);
    ulong normal = (bits + (1ul << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
    /* In this sum the last place is worth the smallest half, so the addition does the rounding. */
    ulong subnormal = as_ulong(size + 0x1p28) - as_ulong(0x1p28);
    ushort result = size < 0x1p-14 ? subnormal : MIN(normal, (ulong)HALF_INFINITY);
    if (x != x) result = HALF_QUIET_NAN;
    return as_half((ushort)(result | (as_ulong(x) >> 48 & HALF_SIGN)));
}

half __truncsfhf2(float x) { return __truncdfhf2(x); }
