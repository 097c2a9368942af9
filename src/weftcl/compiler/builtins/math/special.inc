/* The error and gamma functions. */

CORE_1(erf) {
    real size = fabs(x);
    real ratio = moderate_quotient(size * erf_numerator(x * x), erf_denominator(x * x));
    real result = at_most(ratio, 1);
    return copysign(size > ERF_LIMIT ? 1 : result, x);
}

CORE_1(erfc) {
    real size = at_most(fabs(x), ERFC_LIMIT);
    real ratio = moderate_quotient(erfc_numerator(size), erfc_denominator(size));
    real tail = scaled_exp(ratio, exact_product(size, -size));
    return x < 0 ? 2 - tail : tail;
}

/* With a = |x| and t = a + GAMMA_SHIFT, gamma(a + 1) = exp((a + 1/2) log(t) - t) * ratio. Then
 * gamma(a) = gamma(a + 1) / a, and gamma(-a) = -pi / (sinpi(a) gamma(a + 1)). */
CORE_1(tgamma) {
    real a = at_most(fabs(x), GAMMA_LIMIT);
    extended t = exact_sum_in_any_order(a, GAMMA_SHIFT);
    extended y = exact_sum_in_any_order(a, 0.5f);
    extended power = log_of_power(t.high, y.high, y.low / y.high);
    extended exponent = exact_sum_in_any_order(power.high, -t.high);
    exponent.low += mad(t.low, y.high / t.high - 1, power.low);

    real ratio = gamma_numerator(a) / gamma_denominator(a);
    bool negative = x < 0;
    real reflected = sinpi(x) * ratio;
    real factor = (negative ? PI : ratio) / (negative ? reflected : a);
    exponent.high = flip_sign(exponent.high, sign_of(x));
    exponent.low = flip_sign(exponent.low, sign_of(x));
    real result = scaled_exp(factor, exponent);

    /* Rounding makes the small factorials exact. */
    real at_integer = negative ? NOT_A_NUMBER : rint(result);
    result = is_integer(x) ? at_integer : result;
    real near_pole = 1 / x;
    return a < EPSILON / 2 ? near_pole : result;
}

HELPER real lgamma_of_positive(real x) {
    real logarithm = log(x);
    /* Below 1, lgamma(x) = lgamma(x + 1) - log(x). */
    real t = x - (x < 1 ? 0.0f : 1.0f);
    real zeros = t * (x - (x < 1 ? 1.0f : 2.0f));
    real small = mad(zeros, lgamma_numerator(t) / lgamma_denominator(t), x < 1 ? -logarithm : 0);

    real inverse = 1 / x;
    real series = mad(inverse, stirling_tail(inverse * inverse), STIRLING_OFFSET);
    real large = mad(x - 0.5f, logarithm - 1, series);
    return x < STIRLING_START ? small : large;
}

/* The reflection formula's terms cancel among the zeros of lgamma, so there gamma itself is used.
 * Close to a zero, the error is still small only in absolute terms. */
SLOW_PATH real CORE(lgamma_of_negative)(real x) {
    if (is_integer(x))
        return INF;
    if (x > -24)
        return log(fabs(tgamma(x)));
    return -log(fabs(x * sinpi(x)) * INVERSE_PI) - lgamma_of_positive(-x);
}

CORE_1(lgamma) {
    real result = lgamma_of_positive(fabs(x));
    if (RARELY(x < -EPSILON))
        result = CORE(lgamma_of_negative)(x);
    return result;
}
