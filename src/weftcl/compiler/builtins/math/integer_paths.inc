/* Slow paths that work on the significand as an integer. For double only. */

typedef unsigned _BitInt(128) uint128;

/* |x| = significand_of(x) * 2^(exponent_of(x) - 52), with bit 52 set even if x is denormal. */
HELPER ulong significand_of(double x) {
    return (as_word(normalized(x)) & FRACTION_MASK) | (FRACTION_MASK + 1);
}

SLOW_PATH double __weft_math_huge_fmod(double x, double y) {
    if (x == INF || y == 0)
        return NOT_A_NUMBER;
    ulong divisor = significand_of(y);
    ulong rest = significand_of(x) % divisor;
    for (int gap = exponent_of(x) - exponent_of(y); gap > 0; gap -= 11)
        rest = (rest << (gap < 11 ? gap : 11)) % divisor;
    return ldexp((double)(long)rest, exponent_of(y) - FRACTION_BITS);
}

/* The lowest bit records whether anything was shifted out, which is all that rounding needs. */
HELPER uint128 shift_right_sticky(uint128 n, int count) {
    if (count > 127)
        return n != 0;
    return n >> count | (n >> count << count != n);
}

/* n * 2^exponent, rounded to nearest even, for 0 < n < 2^127. */
HELPER double round_to_double(uint128 n, int exponent) {
    ulong top = n >> 64;
    int zeros = top ? __builtin_clzl(top) : 64 + __builtin_clzl((ulong)n);
    int field = exponent + 127 - zeros + BIAS;
    if (field > 2 * BIAS)
        return INF;
    int denormal_shift = field < 1 ? 1 - field : 0;
    /* The significand, and two more bits. Its leading bit and any carry add to the exponent. */
    ulong kept = shift_right_sticky(n << zeros, 128 - 55 + denormal_shift);
    ulong rounded = (kept + 1 + (kept >> 2 & 1)) >> 2;
    return as_real(((ulong)(field + denormal_shift - 1) << FRACTION_BITS) + rounded);
}

SLOW_PATH double CORE(software_fma)(double x, double y, double z) {
    if (!is_finite_nonzero(x) || !is_finite_nonzero(y))
        return x * y + z;
    if (!is_finite_nonzero(z))
        return z == 0 ? x * y : z;

    /* Both terms end in 20 or more zeros, so bits are lost only when little can cancel. */
    uint128 product = (uint128)significand_of(x) * significand_of(y) << 20;
    uint128 addend = (uint128)significand_of(z) << 73;
    int product_exponent = exponent_of(x) + exponent_of(y) - 2 * FRACTION_BITS - 20;
    int addend_exponent = exponent_of(z) - FRACTION_BITS - 73;
    int exponent = product_exponent > addend_exponent ? product_exponent : addend_exponent;
    product = shift_right_sticky(product, exponent - product_exponent);
    addend = shift_right_sticky(addend, exponent - addend_exponent);

    word product_sign = sign_of(x) ^ sign_of(y);
    if (product_sign == sign_of(z))
        return flip_sign(round_to_double(product + addend, exponent), product_sign);
    if (product == addend)
        return 0;
    if (product > addend)
        return flip_sign(round_to_double(product - addend, exponent), product_sign);
    return flip_sign(round_to_double(addend - product, exponent), sign_of(z));
}
