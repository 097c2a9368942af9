/* Rounding, comparison, scaling, and the error-free steps that the other files build on. */

/* llvm/arithmetic.py decides for each processor whether this is fused. */
WHOLE_3(mad, { _Pragma("clang fp contract(on)") return x * y + z; })

INLINE_3(__software_fma) { return CORE(software_fma)(x, y, z); }
WHOLE_3(fma,
    return __weft_has_fma() ? __builtin_elementwise_fma(x, y, z) : __software_fma(x, y, z);
)

WHOLE_1(sqrt, return __builtin_elementwise_sqrt(x);)

/* Given 0 and -0, LLVM's minnum may return either, and on x86 its choice changes with what it knows.
 * These return y. With a constant y they are one instruction there. cpu/tune/shorten_extremes.py
 * says why they test the result for NaN. */
WHOLE_2(fmin,
    whole least = x < y ? x : y;
    return __weft_is_gpu() ? __builtin_elementwise_minnum(x, y) : least != least ? x : least;
)
WHOLE_2(fmax,
    whole most = x > y ? x : y;
    return __weft_is_gpu() ? __builtin_elementwise_maxnum(x, y) : most != most ? x : most;
)

WHOLE_2(fdim, return x <= y ? (whole)0 : x - y;)
WHOLE_2(maxmag, return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);)
WHOLE_2(minmag, return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);)

/* Every target with FMA has rounding instructions. x86-64 before SSE4.1 has none. */

WHOLE_1(rint,
    if (__weft_has_fma())
        return __builtin_elementwise_rint(x);
    real integral = TWO_TO(FRACTION_BITS);
    whole rounded = copysign(fabs(x) + integral - integral, x);
    return fabs(x) < integral ? rounded : x;
)

WHOLE_1(floor,
    if (__weft_has_fma())
        return __builtin_elementwise_floor(x);
    whole nearest = rint(x);
    return nearest - (nearest > x ? (whole)1 : (whole)0);
)

WHOLE_1(ceil, return __weft_has_fma() ? __builtin_elementwise_ceil(x) : -floor(-x);)

WHOLE_1(trunc,
    return __weft_has_fma() ? __builtin_elementwise_trunc(x) : copysign(floor(fabs(x)), x);
)

/* Adding a whole half would carry the number just below 0.5 up to 1. */
WHOLE_1(round, return trunc(x + copysign((whole)(0.5f - EPSILON / 4), x));)

HELPER int nearest_normal_exponent(int n) { return n < 1 - BIAS ? 1 - BIAS : n > BIAS ? BIAS : n; }

/* Three factors span the whole range. The smallest comes last, so that only one product rounds. */
CORE_2(ldexp, int) {
    int last = nearest_normal_exponent(y);
    int middle = nearest_normal_exponent(y - last);
    int first = nearest_normal_exponent(y - last - middle);
    return x * TWO_TO(first) * TWO_TO(middle) * TWO_TO(last);
}

/* The unevaluated sum of two numbers, for about twice the precision. */
typedef struct {
    real high, low;
} extended;

/* Needs |large| >= |small|, or large == 0. */
HELPER extended exact_sum(real large, real small) {
    real sum = large + small;
    return (extended){sum, small - (sum - large)};
}

HELPER extended exact_sum_in_any_order(real a, real b) {
    real sum = a + b;
    real from_b = sum - a;
    return (extended){sum, (a - (sum - from_b)) + (b - from_b)};
}

HELPER real upper_half(real x) {
    real spread = x * (TWO_TO(FRACTION_BITS / 2 + 1) + 1);
    return spread - (spread - x);
}

/* Without FMA this is Dekker's product, which needs operands well inside the range. */
HELPER extended exact_product(real a, real b) {
    real product = a * b;
    if (__weft_has_fma())
        return (extended){product, __builtin_elementwise_fma(a, b, -product)};
    real a1 = upper_half(a), a2 = a - a1;
    real b1 = upper_half(b), b2 = b - b1;
    return (extended){product, a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2};
}

/* c - a * b, accurate however much cancels. Cheaper than fma where that is done in software. */
HELPER real residual(real c, real a, real b) {
    if (__weft_has_fma())
        return __builtin_elementwise_fma(a, -b, c);
    extended product = exact_product(a, b);
    return c - product.high - product.low;
}

/* An integer has up to 31 bits, which is more than a float holds. */
HELPER extended exact_integer(int n) { return exact_sum(n & ~0xff, n & 0xff); }

HELPER bool is_integer(real x) { return rint(x) == x; }
