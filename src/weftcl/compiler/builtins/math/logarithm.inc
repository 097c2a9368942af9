/* log and its kin. Each writes its argument as 2^exponent * (1 + f), with 1 + f between sqrt(1/2)
 * and sqrt(2). */

typedef struct {
    real exponent, f;
} log_argument;

/* The exponent field of x, plus one if its significand is above sqrt(2). */
HELPER word nearest_exponent_field(real x) {
    return (as_word(x) + (as_word(1) - as_word(SQRT_HALF))) >> FRACTION_BITS;
}

/* x / 2^(field - BIAS) */
HELPER real without_exponent(real x, word field) {
    return as_real(as_word(x) - (field << FRACTION_BITS) + as_word(1));
}

/* field + SHIFTER */
HELPER real shifted_field(word field) { return as_real(field | as_word(SHIFTER)); }

HELPER bool is_positive_normal(real x) {
    return as_word(x) - as_word(SMALLEST_NORMAL) < as_word(INF) - as_word(SMALLEST_NORMAL);
}

/* `ordinary`, unless the logarithm of x is infinite or not a number. */
HELPER real unless_log_is_special(real x, real ordinary) {
    real result = x < INF ? ordinary : x;
    result = x == 0 ? -INF : result;
    return x < 0 ? NOT_A_NUMBER : result;
}

/* Where log(x) is infinite or not a number, so is the exponent. f is always finite. */
HELPER log_argument reduce_for_log(real x) {
    real offset = -(SHIFTER + BIAS);
    if (RARELY(!is_positive_normal(x))) {
        offset = unless_log_is_special(x, offset - FRACTION_BITS);
        x *= TWO_TO(FRACTION_BITS);
    }
    word field = nearest_exponent_field(x);
    return (log_argument){shifted_field(field) + offset, without_exponent(x, field) - 1};
}

/* log(1 + f) - f. A division pays in double, where it saves a dozen terms. */
HELPER real log_correction(real f) {
#if FRACTION_BITS > 23
    real s = f / (2 + f);
    return s * mad(s * s, log_tail(s * s), -f);
#else
    return f * f * log_tail(f);
#endif
}

CORE_1(log) {
    log_argument a = reduce_for_log(x);
    return mad(a.exponent, LN_2, a.f + log_correction(a.f));
}

CORE_1(log2) {
    log_argument a = reduce_for_log(x);
    return a.exponent + mad(a.f, LOG2_E, log_correction(a.f) * LOG2_E);
}

CORE_1(log10) {
    log_argument a = reduce_for_log(x);
    real small = mad(log_correction(a.f), LOG10_E, a.exponent * LOG10_2_LOW);
    return mad(a.exponent, LOG10_2_HIGH, mad(a.f, LOG10_E, small));
}

/* log(1 + x) + doublings * log(2) */
HELPER real doubled_log1p(real x, real doublings) {
    word field = nearest_exponent_field(1 + x);
    /* f comes from x itself, since 1 + x has been rounded. 2^-exponent alone can be denormal. */
    real f = without_exponent(x, field) + mad(without_exponent(4, field), (real)0.25f, (real)-1);
    real exponent = shifted_field(field) - (SHIFTER + BIAS) + doublings;
    real small = mad(exponent, LN_2_LOW, log_correction(f));
    return unless_log_is_special(1 + x, mad(exponent, LN_2_HIGH, f + small));
}

CORE_1(log1p) { return copysign(doubled_log1p(x, 0), x); }

/* Beyond this, asinh(x) and acosh(x) are log(2 x). */
#define ASYMPTOTIC TWO_TO(FRACTION_BITS + 2)

CORE_1(asinh) {
    real size = fabs(x);
    real excess = size + x * x / (1 + sqrt(mad(x, x, (real)1)));
    bool large = size > ASYMPTOTIC;
    return copysign(doubled_log1p(large ? size : excess, large ? 1.0f : 0.0f), x);
}

CORE_1(acosh) {
    real above = x - 1;
    real excess = above + sqrt(mad(above, above, 2 * above));
    bool large = x > ASYMPTOTIC;
    real result = doubled_log1p(large ? x : excess, large ? 1.0f : 0.0f);
    return x < 1 ? NOT_A_NUMBER : result;
}

CORE_1(atanh) {
    real size = fabs(x);
    real result = copysign(0.5f * doubled_log1p(2 * size / (1 - size), 0), x);
    return size > 1 ? NOT_A_NUMBER : result;
}

/* log(x) with about 5 bits more than float has, or 7 more than double. It sums the series
 * u + u^3 / 12 + ... of u = f / (1 + f / 2), and keeps the rounding errors that matter. */
HELPER extended extended_log(real x) {
    log_argument a = reduce_for_log(x);
    real half_f = 0.5f * a.f;
    real inverse = 1 / (1 + half_f);
    real u = a.f * inverse;
    real u_low = residual(a.f - u, u, half_f) * inverse;

    extended square = exact_product(u, u);
    extended cube = exact_product(square.high, u);
    real beyond_cube = cube.high * mad(square.high, log_extended_tail(square.high), TWELFTH_LOW);
    real low = mad(u_low, mad(square.high, (real)0.25f, (real)1), a.exponent * LN_2_LOW);
#if FRACTION_BITS > 23
    low = mad(mad(square.low, u, cube.low), TWELFTH_HIGH, low);
#endif

    extended head = exact_sum(a.exponent * LN_2_HIGH, u);
    extended sum = exact_sum(head.high, mad(cube.high, TWELFTH_HIGH, beyond_cube));
    return (extended){sum.high, low + head.low + sum.low};
}
