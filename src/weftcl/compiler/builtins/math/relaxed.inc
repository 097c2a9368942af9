/* What a program built with -cl-unsafe-math-optimizations gets in place of the functions without
 * the prefix, and of `/`. For float only. llvm/relaxed_math.py picks whatever is defined here. */

/* Correcting the quotient, and not the reciprocal, keeps 6 / 3 exact. The correction is a NaN if y
 * is zero or either operand is infinite, and then the first quotient is right. */
INLINE_2(__relaxed_divide, float) {
    if (__weft_is_gpu())
        return native_divide(x, y);
    if (!__weft_has_fine_estimates())
        return x * (1 / y);
    float reciprocal = __weft_reciprocal_estimate(y);
    float quotient = x * reciprocal;
    float corrected = mad(mad(-y, quotient, x), reciprocal, quotient);
    return is_nan(corrected) ? quotient : corrected;
}

INLINE_1(__relaxed_sqrt) {
    if (!__weft_is_gpu() && !__weft_has_fine_estimates())
        return sqrt(x);
    float reciprocal = __weft_rsqrt_estimate(x);
    float root = x * reciprocal;
    float corrected = mad(mad(-root, root, x), 0.5f * reciprocal, root);
    return ((x == 0) | (x == INF)) ? x : corrected;
}

INLINE_1(__relaxed_rsqrt) { return __weft_has_fine_estimates() ? native_rsqrt(x) : rsqrt(x); }

/* A CPU's coarser polynomials would not meet the bounds. */
CORE_1(__relaxed_exp2) { return __weft_is_gpu() ? native_exp2(x) : exp2(x); }
CORE_1(__relaxed_exp) { return __weft_is_gpu() ? native_exp(x) : exp(x); }

/* Huge arguments get no slow path. Their results are meaningless, but between -1 and 1. */
HELPER float relaxed_sin_after(float x, float half_turns, float shifted) {
    float rest = residual(residual(x, half_turns, PI), half_turns, PI_REST_HIGH);
    return flip_sign(reduced_sin(rest), sign_of_parity(shifted));
}

CORE_1(__relaxed_sin) {
    float shifted = mad(x, INVERSE_PI, SHIFTER);
    return relaxed_sin_after(x, shifted - SHIFTER, shifted);
}

CORE_1(__relaxed_cos) {
    float shifted = mad(x, INVERSE_PI, 0.5f) + SHIFTER;
    return relaxed_sin_after(x, shifted - SHIFTER - 0.5f, shifted);
}

CORE_1(__relaxed_tan) {
    float shifted = mad(x, 2 * INVERSE_PI, SHIFTER);
    float rest = minus_half_turns(x, 0.5f * (shifted - SHIFTER));
    float sine = rest * tan_numerator(rest * rest), cosine = tan_denominator(rest * rest);
    bool turned = as_word(shifted) & 1;
    return __relaxed_divide(turned ? -cosine : sine, turned ? sine : cosine);
}

FOR_WRITABLE_SPACES(TWO_RESULTS, __relaxed_sincos, __relaxed_sin, real, real, __relaxed_cos)

CORE_2(__relaxed_powr, float) { return exp2(y * log2(x)); }

PURE float CORE(__relaxed_pow)(float x, float y) {
    float size = __relaxed_powr(fabs(x), y);
    return y == 0 ? 1 : flip_sign(size, is_integer(0.5f * y) ? 0 : sign_of(x));
}
POWER_OR_SQUARE(__relaxed_pow, float)

/* These do not scale a vector whose squares would overflow or vanish. */
#define RELAXED_LENGTHS(N, squares) \
    BUILTIN float __relaxed_length(float##N p) { return __relaxed_sqrt(squares); } \
    BUILTIN float __relaxed_distance(float##N p, float##N q) { return __relaxed_length(p - q); } \
    BUILTIN float##N __relaxed_normalize(float##N p) { \
        float sum = squares; \
        return p * __relaxed_rsqrt(sum == 0 ? 1 : sum); \
    }
RELAXED_LENGTHS(2, mad(p.y, p.y, p.x * p.x))
RELAXED_LENGTHS(3, mad(p.z, p.z, mad(p.y, p.y, p.x * p.x)))
RELAXED_LENGTHS(4, mad(p.w, p.w, mad(p.z, p.z, mad(p.y, p.y, p.x * p.x))))
