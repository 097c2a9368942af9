/* The math functions in double. */

#define real double
#define FRACTION_BITS 52

#include "real.h"

#include "coefficients_double.h"
#include "representation.inc"

SLOW_PATH double CORE(software_fma)(double x, double y, double z);

#include "arithmetic.inc"
#include "exponential.inc"
#include "logarithm.inc"
#include "power.inc"
#include "trigonometric.inc"
#include "inverse_trigonometric.inc"
#include "special.inc"
#include "remainder.inc"
#include "mixed_overloads.inc"

#include "integer_paths.inc"
#include "huge_angle.inc"

INLINE_1(rsqrt) { return 1 / sqrt(x); }
