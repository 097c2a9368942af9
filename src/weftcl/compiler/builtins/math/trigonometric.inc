/* Circular functions. A multiple of pi is subtracted in three steps (Cody and Waite), or for huge
 * arguments by a slow path, which works in double. */

/* Up to here, the rounded x / pi picks a multiple that leaves x in the polynomials' intervals. */
#define REDUCTION_LIMIT (FRACTION_BITS > 23 ? 0x1p44f : 0x1p18f)

/* sin(x + quarter_turns * pi / 2) and tan(x), for x above the limit. */
SLOW_PATH double __weft_math_huge_sin(double x, uint quarter_turns);
SLOW_PATH double __weft_math_huge_tan(double x);

HELPER real minus_half_turns(real x, real n) {
    return residual(residual(residual(x, n, PI), n, PI_REST_HIGH), n, PI_REST_LOW);
}

HELPER word sign_of_parity(real shifted) { return as_word(shifted) << SIGN_SHIFT; }

/* For |x| <= pi / 2. The specification would allow a result just above 1, but programs that go on
 * to acos(s) or sqrt(1 - s * s) would not. */
HELPER real reduced_sin(real x) { return within(mad(x * x * x, sin_tail(x * x), x), 1); }

/* tan(x), or tan(x + pi / 2) if `turned`, for |x| <= pi / 4. */
HELPER real reduced_tan(real x, bool turned) {
    real sine = x * tan_numerator(x * x), cosine = tan_denominator(x * x);
    return (turned ? -cosine : sine) / (turned ? sine : cosine);
}

CORE_1(sin) {
    real size = fabs(x);
    real shifted = mad(size, INVERSE_PI, SHIFTER);
    real result = reduced_sin(minus_half_turns(size, shifted - SHIFTER));
    result = flip_sign(result, sign_of_parity(shifted));
    if (RARELY(size > REDUCTION_LIMIT))
        result = __weft_math_huge_sin((double)size, 0);
    return flip_sign(result, sign_of(x));
}

CORE_1(cos) {
    real size = fabs(x);
    real shifted = mad(size, INVERSE_PI, (real)0.5f) + SHIFTER;
    real result = reduced_sin(minus_half_turns(size, shifted - SHIFTER - 0.5f));
    result = flip_sign(result, sign_of_parity(shifted));
    if (RARELY(size > REDUCTION_LIMIT))
        result = __weft_math_huge_sin((double)size, 1);
    return result;
}

CORE_1(tan) {
    real size = fabs(x);
    real shifted = mad(size, 2 * INVERSE_PI, SHIFTER);
    real rest = minus_half_turns(size, 0.5f * (shifted - SHIFTER));
    real result = reduced_tan(rest, as_word(shifted) & 1);
    if (RARELY(size > REDUCTION_LIMIT))
        result = __weft_math_huge_tan((double)size);
    return flip_sign(result, sign_of(x));
}

/* x less the nearest even integer, which is exact. */
HELPER real minus_whole_turns(real x) { return mad(rint(0.5f * x), (real)-2, x); }

CORE_1(sinpi) {
    real turn = minus_whole_turns(x);
    real nearest_zero = at_most(fabs(turn), 1 - fabs(turn));
    return copysign(reduced_sin(PI * nearest_zero), nearest_zero == 0 ? x : turn);
}

CORE_1(cospi) { return reduced_sin(PI * (0.5f - fabs(minus_whole_turns(x)))); }

/* Ties to even give the poles the signs that the specification asks for. */
CORE_1(tanpi) {
    real turn = x - rint(x);
    real size = fabs(turn);
    bool turned = size > 0.25f;
    real result = reduced_tan(PI * (turned ? size - 0.5f : size), turned);
    real sign_of_zero = is_integer(0.5f * x) ? x : -x;
    return copysign(result, turn == 0 ? sign_of_zero : turn);
}
