// The index of the first extreme value. A NaN beats every number.
typedef struct {
    long index;
    $T value;
} Accumulator;
typedef long Result;

static inline int beats($T a, $T b) { return (a $better b) | ((a != a) & (b == b)); }

static inline Accumulator choose(int second, Accumulator a, long index, $T value) {
    a.index = second ? index : a.index;
    a.value = second ? value : a.value;
    return a;
}

static inline Accumulator identity(void) {
    const Accumulator none = {LONG_MAX, $identity};
    return none;
}

static inline Accumulator merge(Accumulator a, Accumulator b) {
    const int second = b.index < a.index ? !beats(a.value, b.value) : beats(b.value, a.value);
    return choose(second, a, b.index, b.value);
}

static inline Accumulator include(Accumulator a, $T value, long index) {
    return choose((a.index == LONG_MAX) | beats(value, a.value), a, index, value);
}

static inline Result finish(Accumulator total, Result divisor) { return total.index; }
