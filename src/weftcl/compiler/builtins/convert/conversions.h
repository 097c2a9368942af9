/* convert_<type>[_sat][_<rounding>], from type S to type T.
 *
 * Each pair of types has a helper, `to_<type>` and perhaps `saturate_<type>`, that takes the
 * rounding mode as a constant. The named functions only call those. There are thousands of them,
 * so each T has a file of its own, and a kernel loads only the files that it needs. */
#pragma once

#include "overloads.h"

typedef enum { RTE, RTZ, RTP, RTN } rounding;

/* A comparison of any type, as a condition that can choose between values of type T. */
#define CONDITION(T, N, comparison) CAST(SIGNED_##T, N, comparison)

/* HIGHEST(T) + 1, which is exact in floating type F. */
#define PAST_HIGHEST(F, T) ((F)(HIGHEST(T) / 2 + 1) * 2)

#define EXACT(T, S, N) \
    HELPER T##N to_##T(S##N x, rounding mode) { return CAST(T, N, x); }

/* To integers */

#define INTEGER_FROM_INTEGER(T, S, N) \
    EXACT(T, S, N) \
    HELPER T##N saturate_##T(S##N x, rounding mode) { \
        const S low = MAX((long)LOWEST(T), (long)LOWEST(S)); \
        const S high = MIN((ulong)HIGHEST(T), (ulong)HIGHEST(S)); \
        return CAST(T, N, MIN(MAX(x, (S##N)low), (S##N)high)); \
    }

/* RTZ is left to the cast that follows. */
#define WHOLE(S, N) \
    HELPER S##N whole(S##N x, rounding mode) { \
        return mode == RTE ? rint(x) : mode == RTP ? ceil(x) : mode == RTN ? floor(x) : x; \
    }
FOR_WIDTHS(WHOLE, float)
FOR_WIDTHS(WHOLE, double)

/* Every cast from a float saturates here, and a program's own goes through an int if its type is
 * narrower: see llvm/definedness.py. */
#define SATURATED_FLOAT(S, T, N) \
    HELPER T##N saturate_##T(S##N x, rounding mode) { return CAST(T, N, whole(x, mode)); }
#define INTEGER_FROM_FLOAT(S, T, N) \
    SATURATED_FLOAT(S, T, N) \
    HELPER T##N to_##T(S##N x, rounding mode) { \
        if (sizeof(T) >= sizeof(int)) return saturate_##T(x, mode); \
        return CAST(T, N, CAST(int, N, whole(x, mode))); \
    }

#define INTEGER_FROM_HALF(T, N) \
    HELPER T##N to_##T(half##N x, rounding mode) { return to_##T(CAST(float, N, x), mode); } \
    HELPER T##N saturate_##T(half##N x, rounding mode) { \
        return saturate_##T(CAST(float, N, x), mode); \
    }

/* To floating types. The processor rounds to nearest; the other modes then correct by one step. */

#define CORRECTION(T, N) \
    HELPER T##N corrected(T##N nearest, SIGNED(T, N) too_low, SIGNED(T, N) too_high, \
                          rounding mode) { \
        const SIGNED(T, N) zero = 0, one = 1; \
        SIGNED(T, N) bits = AS(SIGNED(T, N), nearest); \
        SIGNED(T, N) upward = bits < zero ? -one : one; \
        SIGNED(T, N) up = too_low ? upward : zero, down = too_high ? -upward : zero; \
        if (mode == RTP) bits += up; \
        if (mode == RTN) bits += down; \
        if (mode == RTZ) bits += bits < zero ? up : down; \
        return AS(T##N, bits); \
    }
FOR_FLOATS(FOR_WIDTHS, CORRECTION)

#define FLOAT_FROM_INTEGER(T, S, N) \
    HELPER T##N to_##T(S##N x, rounding mode) { \
        T##N nearest = CAST(T, N, x); \
        if (mode == RTE || sizeof(S) < sizeof(T)) return nearest; \
        S##N back = saturate_##S(nearest, RTZ); \
        SIGNED(T, N) too_high = CONDITION(T, N, back > x) | (nearest >= PAST_HIGHEST(T, S)); \
        return corrected(nearest, CONDITION(T, N, back < x), too_high, mode); \
    }

#define NARROWING(T, S, N) \
    HELPER T##N to_##T(S##N x, rounding mode) { \
        T##N nearest = CAST(T, N, x); \
        S##N back = CAST(S, N, nearest); \
        return corrected(nearest, CONDITION(T, N, back < x), CONDITION(T, N, back > x), mode); \
    }

/* An integer that float must round is far beyond half's range. */
#define HALF_FROM_INTEGER(S, N) \
    HELPER half##N to_half(S##N x, rounding mode) { return to_half(CAST(float, N, x), mode); }

/* Few processors go from double to half at once. A float whose last bit says "inexact" rounds
 * as the double would. */
#define HALF_FROM_DOUBLE(S, N) \
    HELPER half##N to_half(S##N x, rounding mode) { \
        float##N cut = to_float(x, RTZ); \
        int##N inexact = CONDITION(float, N, CAST(S, N, cut) != x) & 1; \
        return to_half(AS(float##N, AS(int##N, cut) | inexact), mode); \
    }

/* The named functions */

#define EVERY_ROUNDING(name, helper, usual, TO, FROM) \
    BUILTIN TO name(FROM x) { return helper(x, usual); } \
    BUILTIN TO name##_rte(FROM x) { return helper(x, RTE); } \
    BUILTIN TO name##_rtz(FROM x) { return helper(x, RTZ); } \
    BUILTIN TO name##_rtp(FROM x) { return helper(x, RTP); } \
    BUILTIN TO name##_rtn(FROM x) { return helper(x, RTN); }

#define TO_INTEGER(T, S, N) \
    EVERY_ROUNDING(convert_##T##N, to_##T, RTZ, T##N, S##N) \
    EVERY_ROUNDING(convert_##T##N##_sat, saturate_##T, RTZ, T##N, S##N)
#define TO_FLOAT(T, S, N) EVERY_ROUNDING(convert_##T##N, to_##T, RTE, T##N, S##N)

#define CONVERSIONS_TO_INTEGER(T) \
    FOR_INTEGERS(FOR_WIDTHS, INTEGER_FROM_INTEGER, T) \
    FOR_WIDTHS(INTEGER_FROM_FLOAT, float, T) \
    FOR_WIDTHS(INTEGER_FROM_FLOAT, double, T) \
    FOR_WIDTHS(INTEGER_FROM_HALF, T) \
    FOR_TYPES(FOR_WIDTHS, TO_INTEGER, T)

#define FLOAT_FROM_INTEGERS(T) \
    FOR_INTEGERS(FOR_WIDTHS, SATURATED_FLOAT, T) \
    FOR_INTEGERS(FOR_WIDTHS, FLOAT_FROM_INTEGER, T)
