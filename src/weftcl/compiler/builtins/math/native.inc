/* The half_ and native_ functions. For float only. */

/* The full functions are nearly as fast as any that would meet the half_ forms' special cases. */
#define HALF_1(name) WHOLE_1(half_##name, return name(x);)
HALF_1(cos) HALF_1(sin) HALF_1(tan)
HALF_1(exp) HALF_1(exp2) HALF_1(exp10)
HALF_1(log) HALF_1(log2) HALF_1(log10)
HALF_1(rsqrt) HALF_1(sqrt)
WHOLE_1(half_recip, return 1 / x;)
WHOLE_2(half_divide, return x / y;)
WHOLE_2(half_powr, return powr(x, y);)

/* A GPU's estimates are nearly exact, and its divisions and roots are long sequences. A CPU's
 * estimates are coarser than programs expect, and its divider works beside the other units. */
INLINE_1(__estimated_recip) { return __weft_reciprocal_estimate(x); }
INLINE_1(__estimated_sqrt) { return __weft_reciprocal_estimate(__weft_rsqrt_estimate(x)); }
WHOLE_1(native_recip, return __weft_is_gpu() ? __estimated_recip(x) : 1 / x;)
WHOLE_2(native_divide, return __weft_is_gpu() ? x * __estimated_recip(y) : x / y;)
WHOLE_1(native_sqrt, return __weft_is_gpu() ? __estimated_sqrt(x) : sqrt(x);)

INLINE_1(native_rsqrt) {
    float estimate = __weft_rsqrt_estimate(x);
    return __weft_is_gpu() ? estimate : mad(0.5f * estimate, rsqrt_miss(x, estimate), estimate);
}

/* The ends of the clamp have the exponent fields of 0 and of infinity. */
INLINE_1(native_exp2) {
    if (__weft_is_gpu())
        return __weft_exp2_estimate(x);
    x = at_least(at_most(x, BIAS + 1), -BIAS);
    float shifted = x + (SHIFTER + BIAS);
    float rest = x - (shifted - (SHIFTER + BIAS));
    return mad(native_exp2_tail(rest), rest, 1.0f) * as_real(as_word(shifted) << FRACTION_BITS);
}
INLINE_1(native_exp) { return native_exp2(x * LOG2_E); }
INLINE_1(native_exp10) { return native_exp2(x * LOG2_10); }

/* Near 1 the estimate's error is absolute, so there the series takes over. */
HELPER float log2_on_gpu(float x) {
    float f = x - 1;
    float series = f * mad(mad(f, LOG2_E / 3, -LOG2_E / 2), f, LOG2_E);
    return fabs(f) < 0.025f ? series : __weft_log2_estimate(x);
}

/* For positive normal x. */
INLINE_1(native_log2) {
    if (__weft_is_gpu())
        return log2_on_gpu(x);
    int exponent = as_int(as_word(x) - as_word(SQRT_HALF)) >> FRACTION_BITS;
    float f = as_real(as_word(x) - ((word)exponent << FRACTION_BITS)) - 1;
    return mad(native_log2_tail(f), f, (float)exponent);
}
INLINE_1(native_log) { return native_log2(x) * LN_2; }
INLINE_1(native_log10) { return native_log2(x) * (1 / LOG2_10); }

/* Programs raise a clamped cosine or a colour to a power, so a base of 0 must work. */
INLINE_2(native_powr, float) {
    float exponent = __weft_is_gpu() ? __weft_log2_estimate(x) : x == 0 ? -INF : native_log2(x);
    return native_exp2(y * exponent);
}

HELPER float native_sinpi(float x) {
    float shifted = x + SHIFTER;
    float rest = x - (shifted - SHIFTER);
    return flip_sign(rest * native_sinpi_tail(rest * rest), sign_of_parity(shifted));
}
INLINE_1(native_sin) {
    return __weft_is_gpu() ? __weft_sin_estimate(x) : native_sinpi(x * INVERSE_PI);
}
INLINE_1(native_cos) {
    return __weft_is_gpu() ? __weft_cos_estimate(x) : native_sinpi(mad(x, INVERSE_PI, 0.5f));
}
INLINE_1(native_tan) { return native_divide(native_sin(x), native_cos(x)); }
