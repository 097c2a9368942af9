/* Builtins with a second result, or a scalar beside a vector. For half, float and double. */

HELPER real modf_fraction(real x) { return copysign(fabs(x) == INF ? 0 : x - trunc(x), x); }

HELPER real fract_fraction(real x) {
    real fraction = at_most(x - floor(x), 1 - EPSILON / 2);
    return ((x == 0) | (fabs(x) == INF)) ? copysign((real)0, x) : fraction;
}

/* The sign of gamma(x), or 0 at its poles. */
HELPER int gamma_sign(real x) {
    real below = floor(x), halved = below / 2;
    int sign = ((x < 0) & (floor(halved) != halved)) ? -1 : 1;
    return ((x <= 0) & (below == x)) ? 0 : sign;
}

#define TWO_RESULTS(name, result, T, Out, out, space) \
    BUILTIN T name(T x, space Out *pointer) { \
        *pointer = out(x); \
        return result(x); \
    } \
    FOR_VECTOR_WIDTHS(TWO_VECTOR_RESULTS, name, result, T, Out, out, space)
#define TWO_VECTOR_RESULTS(name, result, T, Out, out, space, N) \
    BUILTIN T##N name(T##N x, space Out##N *pointer) { \
        *pointer = (Out##N)(ELEMENTS(N, CALL_1, out)); \
        return (T##N)(ELEMENTS(N, CALL_1, result)); \
    }
FOR_WRITABLE_SPACES(TWO_RESULTS, fract, fract_fraction, real, real, floor)
FOR_WRITABLE_SPACES(TWO_RESULTS, frexp, frexp_fraction, real, int, frexp_exponent)
FOR_WRITABLE_SPACES(TWO_RESULTS, lgamma_r, lgamma, real, int, gamma_sign)
FOR_WRITABLE_SPACES(TWO_RESULTS, modf, modf_fraction, real, real, trunc)
FOR_WRITABLE_SPACES(TWO_RESULTS, sincos, sin, real, real, cos)

HELPER int remquo_quotient(real x, real y) { return CORE(remquo_quotient)(x, y); }
VECTORIZE_2(remquo_quotient, int, real, real)

#define REMQUO(T, space, N) \
    BUILTIN T##N remquo(T##N x, T##N y, space int##N *quotient) { \
        *quotient = remquo_quotient(x, y); \
        return remainder(x, y); \
    }
FOR_WRITABLE_SPACES(FOR_WIDTHS, REMQUO, real)

#define WITH_SCALAR(name, T, Y, N) \
    BUILTIN T##N name(T##N x, Y y) { return name(x, (Y##N)y); }
FOR_VECTOR_WIDTHS(WITH_SCALAR, fmin, real, real)
FOR_VECTOR_WIDTHS(WITH_SCALAR, fmax, real, real)
FOR_VECTOR_WIDTHS(WITH_SCALAR, ldexp, real, int)
