/* What the *.inc files are written in. Each holds functions of one type, `real`, and is included
 * by half.cl, float.cl or double.cl, which define that macro and FRACTION_BITS.
 *
 * The code is free of branches, so that it vectorizes across work-items. A literal must be exact in
 * float and have its suffix; all other constants come from coefficients_*.h. */
#pragma once

#include "overloads.h"

#define UNSIGNED_OF(T) UNSIGNED(T, )
typedef UNSIGNED_OF(real) word;

#define as_word(x) AS(word, (real)(x))
#define as_real(w) AS(real, (word)(w))

#define SIGN_SHIFT (BITS(real) - 1)
#define SIGN_MASK ((word)1 << SIGN_SHIFT)
#define FRACTION_MASK (((word)1 << FRACTION_BITS) - 1)
#define BIAS ((1 << (SIGN_SHIFT - FRACTION_BITS - 1)) - 1)

#define TWO_TO(n) as_real((word)((n) + BIAS) << FRACTION_BITS)
#define SMALLEST_NORMAL TWO_TO(1 - BIAS)
#define EPSILON TWO_TO(-FRACTION_BITS)
#define INF ((real)INFINITY)
#define NOT_A_NUMBER ((real)NAN)

/* Adding this to a small number rounds it to an integer, which is left in the sum's low bits. That
 * needs no conversion, which AVX2 lacks for 64 bits. */
#define SHIFTER (1.5f * TWO_TO(FRACTION_BITS))

#define RARELY(condition) __builtin_expect((condition), 0)

/* A core is a function of values alone and is safe on any input, so the compiler is free to inline
 * it or to vectorize it once and call it. A slow path is called for one work-item at a time. */
#define CORE(name) JOIN(__weft_math_##name##_, real)
#define SLOW_PATH __attribute__((noinline, const))

/* `INLINE_1(f) { ... }` defines the builtin f(x) at every width from its scalar body. */
#define INLINE_1(name) \
    BUILTIN real name(real x); \
    VECTORIZE_1(name, real, real) \
    BUILTIN real name(real x)
#define INLINE_2(name, Y) \
    BUILTIN real name(real x, Y y); \
    VECTORIZE_2(name, real, real, Y) \
    BUILTIN real name(real x, Y y)
#define INLINE_3(name) \
    BUILTIN real name(real x, real y, real z); \
    VECTORIZE_3(name, real, real, real, real) \
    BUILTIN real name(real x, real y, real z)

/* `WHOLE_1(f, statements)` is for a body that suits vectors too, whose type it knows as `whole`.
 * A float16 then stays one value, which is a sixteenth of the code to compile. LLVM would also sort
 * separate operations by element, which needs more registers. */
#define WHOLE_1(name, ...) FOR_WIDTHS(WHOLE, name, PARAMETERS_1, (__VA_ARGS__), real)
#define WHOLE_2(name, ...) FOR_WIDTHS(WHOLE, name, PARAMETERS_2, (__VA_ARGS__), real)
#define WHOLE_3(name, ...) FOR_WIDTHS(WHOLE, name, PARAMETERS_3, (__VA_ARGS__), real)
#define PARAMETERS_1(T) T x
#define PARAMETERS_2(T) T x, T y
#define PARAMETERS_3(T) T x, T y, T z
#define WHOLE(name, PARAMETERS, body, T, N) \
    BUILTIN T##N name(PARAMETERS(T##N)) { \
        typedef T##N whole __attribute__((unused)); \
        LIST body \
    }

/* As INLINE_1 and INLINE_2, with the body in a core. */
#define CORE_1(name) \
    PURE real CORE(name)(real x); \
    INLINE_1(name) { return CORE(name)(x); } \
    PURE real CORE(name)(real x)
#define CORE_2(name, Y) \
    PURE real CORE(name)(real x, Y y); \
    INLINE_2(name, Y) { return CORE(name)(x, y); } \
    PURE real CORE(name)(real x, Y y)

/* Unlike fmin and fmax, these keep a NaN in x, and are one instruction on x86. */
HELPER real at_most(real x, real limit) { return x > limit ? limit : x; }
HELPER real at_least(real x, real limit) { return x < limit ? limit : x; }
HELPER real within(real x, real limit) {
    if (__weft_is_gpu() && sizeof(real) == sizeof(float)) /* One instruction each, and NaN stays. */
        return __builtin_elementwise_maximum(__builtin_elementwise_minimum(x, limit), -limit);
    return at_least(at_most(x, limit), -limit);
}

/* x / y, for y between 1 and 2^100. On a GPU, `/` branches to code for all other operands. */
HELPER real moderate_quotient(real x, real y) {
    if (!__weft_is_gpu() || sizeof(real) != sizeof(float)) return x / y;
    float inverse = __weft_reciprocal_estimate(y), rough = x * inverse;
    return __builtin_fmaf(__builtin_fmaf(-rough, y, x), inverse, rough);
}

HELPER word sign_of(real x) { return as_word(x) & SIGN_MASK; }
HELPER real flip_sign(real x, word sign) { return as_real(as_word(x) ^ sign); }
HELPER bool is_nan(real x) { return x != x; }
