/* Functions of a number's sign, exponent and fraction. For half, float and double. */

WHOLE_1(fabs, return __builtin_elementwise_abs(x);)
WHOLE_2(copysign, return __builtin_elementwise_copysign(x, y);)

BUILTIN real nan(word code) {
    word quiet = (word)1 << (FRACTION_BITS - 1);
    return as_real(as_word(INF) | quiet | (code & FRACTION_MASK));
}
VECTORIZE_1(nan, real, UNSIGNED_OF(real))

CORE_2(nextafter, real) {
    bool outward = (x < y) == (x > 0);
    real next = as_real(as_word(x) + (outward ? 1 : -1));
    next = x == 0 ? copysign(as_real(1), y) : next;
    next = x == y ? y : next;
    return __builtin_isunordered(x, y) ? NOT_A_NUMBER : next;
}

HELPER bool is_finite_nonzero(real x) { return (x != 0) & (fabs(x) < INF); }
HELPER bool is_tiny(real x) { return fabs(x) < SMALLEST_NORMAL; }
HELPER real normalized(real x) { return x * (is_tiny(x) ? TWO_TO(FRACTION_BITS) : (real)1); }

HELPER int exponent_of(real x) {
    int field = as_word(fabs(normalized(x))) >> FRACTION_BITS;
    return field - (is_tiny(x) ? BIAS + FRACTION_BITS : BIAS);
}

BUILTIN int ilogb(real x) {
    int special = x == 0 ? FP_ILOGB0 : is_nan(x) ? FP_ILOGBNAN : INT_MAX;
    int exponent = exponent_of(x);
    return is_finite_nonzero(x) ? exponent : special;
}
VECTORIZE_1(ilogb, int, real)

INLINE_1(logb) {
    real special = x == 0 ? -INF : fabs(x);
    real exponent = exponent_of(x);
    return is_finite_nonzero(x) ? exponent : special;
}

HELPER real frexp_fraction(real x) {
    real fraction = as_real((as_word(normalized(x)) & (SIGN_MASK | FRACTION_MASK)) | as_word(0.5f));
    return is_finite_nonzero(x) ? fraction : x;
}

HELPER int frexp_exponent(real x) {
    int exponent = exponent_of(x) + 1;
    return is_finite_nonzero(x) ? exponent : 0;
}
