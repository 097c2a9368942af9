// A floating product keeps its exponent apart. Otherwise a partial product could overflow or
// vanish where the whole does not, and meet a zero or an infinity to give NaN.
typedef struct {
    $T fraction;
    long exponent;
} Accumulator;
typedef $T Result;

static inline Accumulator scaled($T value, long exponent) {
    const $R size = $size;
    const int shift = isfinite(size) && size != 0 ? ilogb(size) : 0;
    const Accumulator result = {ldexp(value, -shift), exponent + shift};
    return result;
}

static inline Accumulator identity(void) { return scaled($identity, 0); }

static inline Accumulator merge(Accumulator a, Accumulator b) {
    return scaled($product, a.exponent + b.exponent);
}

static inline Accumulator include(Accumulator a, $T value, long index) {
    return merge(a, scaled(value, 0));
}

static inline Result finish(Accumulator total, Result divisor) {
    return ldexp(total.fraction, (int)clamp(total.exponent, -4096L, 4096L));
}
