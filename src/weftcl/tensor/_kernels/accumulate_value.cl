typedef $T Accumulator;
typedef $T Result;

static inline Accumulator identity(void) { return $identity; }
static inline Accumulator merge(Accumulator a, Accumulator b) { return $merge; }
static inline Accumulator include(Accumulator a, $T value, long index) { return merge(a, value); }
static inline Result finish(Accumulator total, Result divisor) { return $finish; }
