typedef $T Accumulator;
typedef $T Result;

static inline Accumulator identity(void) { return $identity; }
static inline Accumulator merge(Accumulator a, Accumulator b) { return $merge; }
// In this order, a maximum tests the new value for NaN, which need not wait for the total.
static inline Accumulator include(Accumulator a, $T value, long index) { return merge(value, a); }
static inline Result finish(Accumulator total, Result divisor) { return $finish; }
