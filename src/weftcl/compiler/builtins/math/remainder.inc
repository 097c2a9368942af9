/* Exact remainders. One fma gives them when the quotient is small enough to be held exactly. */

/* fmod(x, y) for x >= y >= 0. */
SLOW_PATH double __weft_math_huge_fmod(double x, double y);

/* remquo must give this many of the quotient's values. */
#define QUOTIENT_PERIOD 128

/* dividend = quotient * |y| + rest. The dividend is |x|, less whole periods of the quotient, and
 * `rest` is within about |y| / 2. */
typedef struct {
    real dividend, quotient, rest;
} division;

HELPER division divide_magnitudes(real x, real y) {
    real dividend = fabs(x), divisor = fabs(y);
    if (RARELY(dividend >= divisor * TWO_TO(FRACTION_BITS - 2)))
        dividend = __weft_math_huge_fmod((double)dividend, (double)(divisor * QUOTIENT_PERIOD));
    real quotient = rint(dividend / divisor);
    real rest = fma(-quotient, divisor, dividend);
    /* The divisor may be infinite. */
    return (division){dividend, quotient, quotient == 0 ? dividend : rest};
}

/* Rounding the quotient can make a tie of what is none, which then goes the wrong way. */
HELPER division divide_to_nearest(real x, real y) {
    division d = divide_magnitudes(x, y);
    bool wrong = 2 * fabs(d.rest) > fabs(y);
    real quotient = d.quotient + copysign((real)1, d.rest), rest = d.rest - copysign(y, d.rest);
    return (division){d.dividend, wrong ? quotient : d.quotient, wrong ? rest : d.rest};
}

/* Under -cl-denorms-are-zero a negative rest may keep only its sign, so |y| is not added to it. */
CORE_2(fmod, real) {
    division d = divide_magnitudes(x, y);
    return copysign(sign_of(d.rest) ? fma(1 - d.quotient, fabs(y), d.dividend) : d.rest, x);
}

CORE_2(remainder, real) { return flip_sign(divide_to_nearest(x, y).rest, sign_of(x)); }

PURE int CORE(remquo_quotient)(real x, real y) {
    real quotient = divide_to_nearest(x, y).quotient;
    int low_bits = as_word((is_nan(quotient) ? 0 : quotient) + SHIFTER) % QUOTIENT_PERIOD;
    return sign_of(x) == sign_of(y) ? low_bits : -low_bits;
}
