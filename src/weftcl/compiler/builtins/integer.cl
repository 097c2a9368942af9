/* Integer functions. Sums that may wrap are taken as unsigned, where wrapping is defined. */
#include "overloads.h"

#define WRAPPING(T, N, x) AS(UNSIGNED(T, N), x)

#define ANY_INTEGER(T, N) \
    BUILTIN T##N min(T##N x, T##N y) { return MIN(x, y); } \
    BUILTIN T##N max(T##N x, T##N y) { return MAX(x, y); } \
    BUILTIN T##N clamp(T##N x, T##N low, T##N high) { return MIN(MAX(x, low), high); } \
    BUILTIN UNSIGNED(T, N) abs_diff(T##N x, T##N y) { \
        return WRAPPING(T, N, MAX(x, y)) - WRAPPING(T, N, MIN(x, y)); \
    } \
    BUILTIN T##N add_sat(T##N x, T##N y) { return __builtin_elementwise_add_sat(x, y); } \
    BUILTIN T##N sub_sat(T##N x, T##N y) { return __builtin_elementwise_sub_sat(x, y); } \
    BUILTIN T##N hadd(T##N x, T##N y) { return (x & y) + ((x ^ y) >> 1); } \
    BUILTIN T##N rhadd(T##N x, T##N y) { return (x | y) - ((x ^ y) >> 1); } \
    BUILTIN T##N popcount(T##N x) { return __builtin_elementwise_popcount(x); } \
    BUILTIN T##N clz(T##N x) { return __builtin_elementwise_clzg(x, (T##N)BITS(T)); } \
    BUILTIN T##N ctz(T##N x) { return __builtin_elementwise_ctzg(x, (T##N)BITS(T)); } \
    BUILTIN T##N rotate(T##N x, T##N count) { return __builtin_elementwise_fshl(x, x, count); }
FOR_INTEGERS(FOR_WIDTHS, ANY_INTEGER)

#define SCALAR_BOUNDS(T, N) \
    BUILTIN T##N min(T##N x, T y) { return min(x, (T##N)y); } \
    BUILTIN T##N max(T##N x, T y) { return max(x, (T##N)y); } \
    BUILTIN T##N clamp(T##N x, T low, T high) { return clamp(x, (T##N)low, (T##N)high); }
FOR_INTEGERS(FOR_VECTOR_WIDTHS, SCALAR_BOUNDS)

#define MAGNITUDE(T, N) \
    BUILTIN u##T##N abs(T##N x) { return AS(u##T##N, ABS(x)); } \
    BUILTIN u##T##N abs(u##T##N x) { return x; }
FOR_SIGNED(FOR_WIDTHS, MAGNITUDE)

/* Types that have one of twice their width */

#define WIDENING(T, WIDE, N) \
    BUILTIN T##N mul_hi(T##N x, T##N y) { \
        return CAST(T, N, CAST(WIDE, N, x) * CAST(WIDE, N, y) >> BITS(T)); \
    } \
    BUILTIN T##N mad_sat(T##N x, T##N y, T##N z) { \
        WIDE##N exact = CAST(WIDE, N, x) * CAST(WIDE, N, y) + CAST(WIDE, N, z); \
        return CAST(T, N, clamp(exact, (WIDE)LOWEST(T), (WIDE)HIGHEST(T))); \
    } \
    BUILTIN WIDE##N upsample(T##N high, UNSIGNED(T, N) low) { \
        return CAST(WIDE, N, high) << BITS(T) | CAST(WIDE, N, low); \
    }
FOR_WIDTHS(WIDENING, char, short)
FOR_WIDTHS(WIDENING, uchar, ushort)
FOR_WIDTHS(WIDENING, short, int)
FOR_WIDTHS(WIDENING, ushort, uint)
FOR_WIDTHS(WIDENING, int, long)
FOR_WIDTHS(WIDENING, uint, ulong)

/* 64 bits: products are put together from halves, which vector units can multiply. */

BUILTIN ulong mul_hi(ulong x, ulong y) {
    ulong x_low = (uint)x, x_high = x >> 32, y_low = (uint)y, y_high = y >> 32;
    ulong first = x_high * y_low + (x_low * y_low >> 32);
    ulong second = x_low * y_high + (uint)first;
    return x_high * y_high + (first >> 32) + (second >> 32);
}

/* Read as unsigned, a negative factor is too large by 2^64. */
BUILTIN long mul_hi(long x, long y) {
    return mul_hi((ulong)x, (ulong)y) - (ulong)(x >> 63 & y) - (ulong)(y >> 63 & x);
}

BUILTIN ulong mad_sat(ulong x, ulong y, ulong z) {
    return mul_hi(x, y) ? ULONG_MAX : add_sat(x * y, z);
}

BUILTIN long mad_sat(long x, long y, long z) {
    ulong low = (ulong)x * (ulong)y + (ulong)z;
    long high = mul_hi(x, y) + (z >> 63) + (low < (ulong)z);
    bool fits = high == (long)low >> 63;
    return fits ? (long)low : high >> 63 ^ LONG_MAX;
}

VECTORIZE_2(mul_hi, long, long, long)
VECTORIZE_2(mul_hi, ulong, ulong, ulong)
VECTORIZE_3(mad_sat, long, long, long, long)
VECTORIZE_3(mad_sat, ulong, ulong, ulong, ulong)

#define MAD_HI(T, N) \
    BUILTIN T##N mad_hi(T##N x, T##N y, T##N z) { \
        UNSIGNED(T, N) sum = WRAPPING(T, N, mul_hi(x, y)) + WRAPPING(T, N, z); \
        return AS(T##N, sum); \
    }
FOR_INTEGERS(FOR_WIDTHS, MAD_HI)

/* Factors beyond 24 bits may give any result, so these are whole 32-bit products. */
#define PRODUCT_24(T, N) \
    BUILTIN T##N mad24(T##N x, T##N y, T##N z) { \
        return AS(T##N, WRAPPING(T, N, x) * WRAPPING(T, N, y) + WRAPPING(T, N, z)); \
    } \
    BUILTIN T##N mul24(T##N x, T##N y) { return mad24(x, y, (T##N)0); }
FOR_WIDTHS(PRODUCT_24, int)
FOR_WIDTHS(PRODUCT_24, uint)
