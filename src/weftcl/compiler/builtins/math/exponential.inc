/* exp and its kin. Each writes its result as 2^n times a polynomial's value, which is near 1. */

/* Arguments are clamped so that n stays within this: far enough for any result to overflow or to
 * vanish, and near enough for 2^n to be the product of two normal numbers. */
#define EXPONENT_LIMIT (2 * BIAS - 8)

/* A "shifted" n is n + EXPONENT_SHIFTER. Its low bits are the sum of two exponent fields. */
#define EXPONENT_SHIFTER (SHIFTER + 2 * BIAS)

/* x * 2^n, rounded once. */
HELPER real scale(real x, real shifted) {
    if (__weft_has_ldexp())
        return __builtin_elementwise_ldexp(x, (int)(as_word(shifted) - as_word(EXPONENT_SHIFTER)));
    word first = as_word(shifted) >> 1 << FRACTION_BITS;
    word second = (as_word(shifted) << FRACTION_BITS) - first;
    return x * as_real(first) * as_real(second);
}

/* x = n log(2) + rest */
typedef struct {
    real shifted, rest;
} exp_argument;

HELPER exp_argument reduce_for_exp(real x) {
    real shifted = mad(x, LOG2_E, EXPONENT_SHIFTER);
    real n = shifted - EXPONENT_SHIFTER;
    return (exp_argument){shifted, mad(n, -LN_2_LOW, mad(n, -LN_2_HIGH, x))};
}

HELPER real reduced_expm1(real x) { return mad(x * x, expm1_tail(x), x); }

CORE_1(exp) {
    exp_argument a = reduce_for_exp(within(x, EXPONENT_LIMIT * LN_2));
    return scale(mad(mad(exp_tail(a.rest), a.rest, (real)1), a.rest, (real)1), a.shifted);
}

CORE_1(exp2) {
    x = within(x, EXPONENT_LIMIT);
    real shifted = x + EXPONENT_SHIFTER;
    real rest = x - (shifted - EXPONENT_SHIFTER);
    return scale(mad(exp2_tail(rest), rest, (real)1), shifted);
}

CORE_1(exp10) {
    x = within(x, EXPONENT_LIMIT * LOG10_2_HIGH);
    real shifted = mad(x, LOG2_10, EXPONENT_SHIFTER);
    real n = shifted - EXPONENT_SHIFTER;
    real rest = mad(n, -LOG10_2_LOW, mad(n, -LOG10_2_HIGH, x));
    return scale(mad(exp10_tail(rest), rest, (real)1), shifted);
}

/* factor * exp(x), with no overflow or underflow on the way. */
HELPER real scaled_exp(real factor, extended x) {
    real high = within(x.high, EXPONENT_LIMIT * LN_2);
    exp_argument a = reduce_for_exp(high);
    real rest = a.rest + (high == x.high ? x.low : 0);
    return scale(mad(reduced_expm1(rest), factor, factor), a.shifted);
}

/* factor * expm1(x), where factor is a power of two and factor * 2^n must be normal. */
HELPER real scaled_expm1(real factor, real x) {
    exp_argument a = reduce_for_exp(x);
    word n = as_word(a.shifted) - as_word(EXPONENT_SHIFTER);
    real power = as_real((n << FRACTION_BITS) + as_word(factor));
    return mad(reduced_expm1(a.rest), power, power - factor);
}

/* Beyond this, exp(-x) is lost beside 1. */
#define EXP_SATURATION ((FRACTION_BITS + 3) * LN_2)

CORE_1(expm1) {
    real bounded = at_least(at_most(x, (BIAS + 1.25f) * LN_2), -EXP_SATURATION);
    real result = 2 * scaled_expm1(0.5f, bounded);
    return fabs(x) < EPSILON / 2 ? x : result;
}

HELPER real half_exp_of_magnitude(real x) {
    exp_argument a = reduce_for_exp(at_most(fabs(x), EXPONENT_LIMIT * LN_2));
    return scale(mad(reduced_expm1(a.rest), (real)0.5f, (real)0.5f), a.shifted);
}

CORE_1(cosh) {
    real grown = half_exp_of_magnitude(x);
    return grown + 0.25f / grown;
}

CORE_1(sinh) {
    real grown = half_exp_of_magnitude(x);
    real large = copysign(grown - 0.25f / grown, x);
    real small = mad(x * x * x, sinh_tail(x * x), x);
    return fabs(x) < 1 ? small : large;
}

CORE_1(tanh) {
    real grown = scaled_expm1(1, at_most(2 * fabs(x), EXP_SATURATION + 1));
    return copysign(moderate_quotient(grown, grown + 2), x);
}
