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
INLINE_1(rsqrt) {
    float boost = x < SMALLEST_NORMAL ? 0x1p12f : 1.0f;
    float estimate = __weft_rsqrt_estimate(x * boost * boost) * boost;
    float miss = rsqrt_miss(x, estimate);
    return mad(estimate * miss, mad(miss, 0.375f, 0.5f), estimate);
}

#include "native.inc"
