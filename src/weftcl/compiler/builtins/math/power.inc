/* Powers and roots. */

/* y log(x), including what that gives for zeros, infinities and a negative x. */
HELPER extended log_of_power(real x, real y) {
    extended logarithm = extended_log(x);
    extended product = exact_product(logarithm.high, y);
    return (extended){product.high, mad(logarithm.low, y, product.low)};
}

/* The same for an exponent of y (1 + excess), where excess is a rounding error. */
HELPER extended log_of_power(real x, real y, real excess) {
    extended product = log_of_power(x, y);
    return (extended){product.high, mad(product.high, excess, product.low)};
}

/* An even integer, so large that it takes any base but 1 out of range, as infinity does. */
#define HUGE_EXPONENT TWO_TO(FRACTION_BITS + 12)

PURE real CORE(pow)(real x, real y) {
    y = within(y, HUGE_EXPONENT);
    real result = scaled_exp(1, log_of_power(fabs(x), y));
    if (RARELY(!is_positive_normal(x) | is_nan(y))) {
        bool integer = is_integer(y);
        bool odd = integer & !is_integer(0.5f * y);
        result = flip_sign(result, odd ? sign_of(x) : 0);
        result = ((x < 0) & (x > -INF) & !integer) ? NOT_A_NUMBER : result;
        result = ((x == 1) | (y == 0)) ? 1 : result;
    }
    return result;
}

PURE real CORE(pown)(real x, int y) {
    extended n = exact_integer(y);
    real result = scaled_exp(1, log_of_power(fabs(x), n.high, n.low / n.high));
    result = flip_sign(result, y & 1 ? sign_of(x) : 0);
    return y == 0 ? 1 : result;
}

/* Squares are tested for outside the core, so that a literal 2 leaves one multiplication. */
#define POWER_OR_SQUARE(name, Y) \
    INLINE_2(name, Y) { \
        real square = x * x, general = CORE(name)(x, y); \
        return y == 2 ? square : general; \
    }
POWER_OR_SQUARE(pow, real)
POWER_OR_SQUARE(pown, int)

/* For the literal exponents of llvm/small_powers.py, of which LLVM keeps only the multiplications.
 * Inverting first keeps each step between 1 and the result, so none leaves the range too soon. */
HELPER real whole_power(real x, int n) {
    real base = n < 0 ? 1 / x : x, square = base * base;
    int size = n < 0 ? -n : n;
    return (size & 1 ? base : 1) * (size & 2 ? square : 1) * (size & 4 ? square * square : 1);
}

INLINE_2(__small_pown, int) { return whole_power(x, y); }

INLINE_2(__small_pow, real) {
    int whole = (int)y;
    real root = x == -INF ? INF : fabs(sqrt(x)), size = whole_power(fabs(x), whole);
    return y == whole ? whole_power(x, whole) : y < 0 ? size / root : size * root;
}

CORE_2(powr, real) {
    real result = scaled_exp(1, log_of_power(x, within(y, HUGE_EXPONENT)));
    return ((x == 1) & (fabs(y) == INF)) ? NOT_A_NUMBER : result;
}

CORE_2(rootn, int) {
    real inverse = 1 / (real)y;
    real result = scaled_exp(1, log_of_power(fabs(x), inverse, residual(1, inverse, y)));
    bool odd = y & 1;
    result = flip_sign(result, odd ? sign_of(x) : 0);
    return ((y == 0) | ((x < 0) & !odd)) ? NOT_A_NUMBER : result;
}

/* With |x| = 2^(3 n) * reduced, a polynomial guesses the root of `reduced` to a third of the bits,
 * and one step of Halley's method triples them. */
CORE_1(cbrt) {
    log_argument a = reduce_for_log(fabs(x));
    real shifted = mad(a.exponent, (real)1 / 3, SHIFTER);
    real spare = mad(shifted - SHIFTER, (real)-3, a.exponent);
    real reduced = (1 + a.f) * (spare > 0 ? 2.0f : spare < 0 ? 0.5f : 1.0f);
    real root = cbrt_estimate(1 + a.f) * (spare > 0 ? CBRT_2 : spare < 0 ? 1 / CBRT_2 : 1);
    real miss = mad(-root * root, root, reduced);
    root = mad(root, miss / mad(reduced, (real)3, -2 * miss), root);
    root = copysign(as_real(as_word(root) + (as_word(shifted) << FRACTION_BITS)), x);
    return is_finite_nonzero(x) ? root : x;
}

CORE_2(hypot, real) {
    real up = TWO_TO(BIAS * 7 / 10), down = TWO_TO(-BIAS * 7 / 10);
    real size = fabs(x) + fabs(y);
    bool large = size > TWO_TO(BIAS * 4 / 10), small = size < TWO_TO(-BIAS * 4 / 10);
    real factor = large ? down : small ? up : 1;
    real a = x * factor, b = y * factor;
    real result = sqrt(mad(a, a, b * b)) * (large ? up : small ? down : 1);
    return ((fabs(x) == INF) | (fabs(y) == INF)) ? INF : result;
}
