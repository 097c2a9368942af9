/* The math functions in float. */

#define real float
#define wide double
#define FRACTION_BITS 23

#pragma clang diagnostic error "-Wdouble-promotion"

#include "real.h"

#include "coefficients_float.h"
#include "representation.inc"
#include "widened_fma.inc"

#include "arithmetic.inc"
#include "exponential.inc"
#include "logarithm.inc"
#include "power.inc"
#include "trigonometric.inc"
#include "inverse_trigonometric.inc"
#include "special.inc"
#include "remainder.inc"
#include "mixed_overloads.inc"

/* 1 - x * estimate^2. For an x of 0 or infinity that is a NaN, which becomes 1 here,
 * so that a correction in proportion to the estimate leaves the estimate as it is. */
HELPER float rsqrt_miss(float x, float estimate) {
    float miss = mad(-x * estimate, estimate, 1.0f);
    return miss < 1 ? miss : 1;
}

/* Newton's step would leave up to 6 ULP of an 11-bit estimate's error, so the series
 * (1 - miss)^(-1/2) = 1 + miss / 2 + 3 miss^2 / 8 + ... is taken one term further. */
HELPER float refine_rsqrt(float estimate, float miss) {
    return mad(estimate * miss, mad(miss, 0.375f, 0.5f), estimate);
}

INLINE_1(rsqrt) {
    if (__weft_is_gpu()) /* Its estimate is within 2 ULP for every x. */
        return __weft_rsqrt_estimate(x);
    float estimate = __weft_rsqrt_estimate(x);
    float root = x * estimate;
    float result = refine_rsqrt(estimate, mad(-root, estimate, 1.0f));
    /* Zero, infinity, a negative number, or a denormal that the estimate took for zero. */
    if (RARELY(!(root < INF))) {
        estimate = __weft_rsqrt_estimate(x * 0x1p24f) * 0x1p12f;
        result = refine_rsqrt(estimate, rsqrt_miss(x, estimate));
    }
    return result;
}

#include "native.inc"
#include "relaxed.inc"
