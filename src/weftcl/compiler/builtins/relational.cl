/* Relational functions. The language's own comparisons give 1 for scalars and -1 in vectors. */
#include "overloads.h"

#define SMALLEST_half HALF_MIN
#define SMALLEST_float FLT_MIN
#define SMALLEST_double DBL_MIN

#define TESTS(TRUTH, T, N) \
    BUILTIN TRUTH isequal(T##N x, T##N y) { return x == y; } \
    BUILTIN TRUTH isnotequal(T##N x, T##N y) { return x != y; } \
    BUILTIN TRUTH isgreater(T##N x, T##N y) { return x > y; } \
    BUILTIN TRUTH isgreaterequal(T##N x, T##N y) { return x >= y; } \
    BUILTIN TRUTH isless(T##N x, T##N y) { return x < y; } \
    BUILTIN TRUTH islessequal(T##N x, T##N y) { return x <= y; } \
    BUILTIN TRUTH islessgreater(T##N x, T##N y) { return (x < y) | (x > y); } \
    BUILTIN TRUTH isordered(T##N x, T##N y) { return (x == x) & (y == y); } \
    BUILTIN TRUTH isunordered(T##N x, T##N y) { return (x != x) | (y != y); } \
    BUILTIN TRUTH isnan(T##N x) { return x != x; } \
    BUILTIN TRUTH isinf(T##N x) { return ABS(x) == (T)INFINITY; } \
    BUILTIN TRUTH isfinite(T##N x) { return ABS(x) < (T)INFINITY; } \
    BUILTIN TRUTH isnormal(T##N x) { return (ABS(x) >= SMALLEST_##T) & isfinite(x); } \
    BUILTIN TRUTH signbit(T##N x) { return AS(SIGNED(T, N), x) < (SIGNED_##T)0; }
#define SCALAR_TESTS(T) TESTS(int, T, )
#define VECTOR_TESTS(T, N) TESTS(SIGNED(T, N), T, N)
FOR_FLOATS(SCALAR_TESTS)
FOR_FLOATS(FOR_VECTOR_WIDTHS, VECTOR_TESTS)

#define SCALAR_ANY_ALL(T) \
    BUILTIN int any(T x) { return AS(SIGNED_##T, x) < 0; } \
    BUILTIN int all(T x) { return any(x); }
FOR_INTEGERS(SCALAR_ANY_ALL)

#define COMBINE(assign, i) bits assign x[i]
#define VECTOR_ANY_ALL(T, N) \
    BUILTIN int any(T##N x) { \
        T bits = 0; \
        ELEMENTS(N, COMBINE, |=); \
        return any(bits); \
    } \
    BUILTIN int all(T##N x) { return !any(~x); }
FOR_INTEGERS(FOR_VECTOR_WIDTHS, VECTOR_ANY_ALL)

#define SELECTIONS(T, N) \
    BUILTIN T##N select(T##N a, T##N b, SIGNED(T, N) c) { return c ? b : a; } \
    BUILTIN T##N select(T##N a, T##N b, UNSIGNED(T, N) c) { return AS(SIGNED(T, N), c) ? b : a; } \
    BUILTIN T##N bitselect(T##N a, T##N b, T##N c) { \
        SIGNED(T, N) mask = AS(SIGNED(T, N), c); \
        SIGNED(T, N) bits = AS(SIGNED(T, N), a) ^ AS(SIGNED(T, N), b); \
        return AS(T##N, (SIGNED(T, N))(AS(SIGNED(T, N), a) ^ (bits & mask))); \
    }
FOR_TYPES(FOR_WIDTHS, SELECTIONS)
