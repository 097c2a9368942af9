/* The math functions in half. Nearly all are computed in float, and rounded. */

#define real half
#define wide float
#define FRACTION_BITS 10

#include "real.h"

#include "representation.inc"
#include "widened_fma.inc"

#define IN_FLOAT_1(name) \
    BUILTIN float name(float x); \
    INLINE_1(name) { return name((float)x); }
#define IN_FLOAT_2(name, Y, WideY) \
    BUILTIN float name(float x, WideY y); \
    INLINE_2(name, Y) { return name((float)x, (WideY)y); }
#define OF_TWO_HALVES(name) IN_FLOAT_2(name, half, float)
#define OF_HALF_AND_INT(name) IN_FLOAT_2(name, int, int)

IN_FLOAT_1(ceil) IN_FLOAT_1(floor) IN_FLOAT_1(rint) IN_FLOAT_1(round) IN_FLOAT_1(trunc)
IN_FLOAT_1(exp) IN_FLOAT_1(exp2) IN_FLOAT_1(exp10) IN_FLOAT_1(expm1)
IN_FLOAT_1(log) IN_FLOAT_1(log2) IN_FLOAT_1(log10) IN_FLOAT_1(log1p)
IN_FLOAT_1(sqrt) IN_FLOAT_1(rsqrt) IN_FLOAT_1(cbrt)
IN_FLOAT_1(sin) IN_FLOAT_1(sinpi) IN_FLOAT_1(sinh)
IN_FLOAT_1(cos) IN_FLOAT_1(cospi) IN_FLOAT_1(cosh)
IN_FLOAT_1(tan) IN_FLOAT_1(tanpi) IN_FLOAT_1(tanh)
IN_FLOAT_1(asin) IN_FLOAT_1(asinpi) IN_FLOAT_1(asinh)
IN_FLOAT_1(acos) IN_FLOAT_1(acospi) IN_FLOAT_1(acosh)
IN_FLOAT_1(atan) IN_FLOAT_1(atanpi) IN_FLOAT_1(atanh)
IN_FLOAT_1(erf) IN_FLOAT_1(erfc) IN_FLOAT_1(lgamma) IN_FLOAT_1(tgamma)

OF_TWO_HALVES(fmin) OF_TWO_HALVES(fmax) OF_TWO_HALVES(minmag) OF_TWO_HALVES(maxmag)
OF_TWO_HALVES(fdim) OF_TWO_HALVES(fmod) OF_TWO_HALVES(remainder)
OF_TWO_HALVES(pow) OF_TWO_HALVES(powr) OF_TWO_HALVES(hypot)
OF_TWO_HALVES(atan2) OF_TWO_HALVES(atan2pi)
OF_HALF_AND_INT(ldexp) OF_HALF_AND_INT(pown) OF_HALF_AND_INT(rootn)

INLINE_3(fma) { return CORE(software_fma)(x, y, z); }
INLINE_3(mad) { return (float)x * (float)y + (float)z; }

PURE int __weft_math_remquo_quotient_float(float x, float y);
PURE int CORE(remquo_quotient)(half x, half y) {
    return __weft_math_remquo_quotient_float((float)x, (float)y);
}

#include "mixed_overloads.inc"
