/* Geometric functions. */
#include "overloads.h"

#define FOR_GEOMETRIC_WIDTHS(M, ...) \
    M(__VA_ARGS__, ) M(__VA_ARGS__, 2) M(__VA_ARGS__, 3) M(__VA_ARGS__, 4)

#define PRODUCTS(T) \
    BUILTIN T dot(T p, T q) { return p * q; } \
    BUILTIN T dot(T##2 p, T##2 q) { return mad(p.y, q.y, p.x * q.x); } \
    BUILTIN T dot(T##3 p, T##3 q) { return mad(p.z, q.z, dot(p.xy, q.xy)); } \
    BUILTIN T dot(T##4 p, T##4 q) { return mad(p.w, q.w, dot(p.xyz, q.xyz)); } \
    /* Not fused, so that cross(p, p) is exactly 0. */ \
    BUILTIN T##3 cross(T##3 p, T##3 q) { return p.yzx * q.zxy - p.zxy * q.yzx; } \
    BUILTIN T##4 cross(T##4 p, T##4 q) { return (T##4)(cross(p.xyz, q.xyz), 0); }
PRODUCTS(float)
PRODUCTS(double)

/* Squares would overflow or vanish, so a vector is first scaled by a power of two. */

#define SCALING(T, SMALLEST) \
    /* The largest element, rounded down to a power of two. Infinity for a NaN. */ \
    HELPER T magnitude(T p) { \
        return AS(T, AS(SIGNED_##T, p) & AS(SIGNED_##T, (T)INFINITY)); \
    } \
    HELPER T magnitude(T##2 p) { return max(magnitude(p.x), magnitude(p.y)); } \
    HELPER T magnitude(T##3 p) { return max(magnitude(p.xy), magnitude(p.z)); } \
    HELPER T magnitude(T##4 p) { return max(magnitude(p.xy), magnitude(p.zw)); } \
    /* The nearest power of two that is normal and has a normal reciprocal. */ \
    HELPER T invertible(T power) { return min(max(power, SMALLEST), 1 / SMALLEST); } \
    HELPER T reciprocal_of_power(T power) { \
        return AS(T, 2 * AS(SIGNED_##T, (T)1) - AS(SIGNED_##T, power)); \
    }
SCALING(float, FLT_MIN)
SCALING(double, DBL_MIN)

#define LENGTHS(T, N) \
    BUILTIN T length(T##N p) { \
        T unit = invertible(magnitude(p)); \
        T##N scaled = p * reciprocal_of_power(unit); \
        return sqrt(dot(scaled, scaled)) * unit; \
    } \
    BUILTIN T distance(T##N p, T##N q) { return length(p - q); } \
    /* Infinite elements count as 1, and beside them the others as 0. */ \
    BUILTIN T##N normalize(T##N p) { \
        T largest = magnitude(p); \
        T scale = isinf(largest) ? 0 : reciprocal_of_power(invertible(largest)); \
        T##N scaled = isinf(p) ? copysign((T##N)1, p) : p * scale; \
        T squares = dot(scaled, scaled); \
        return scaled * rsqrt(squares == 0 ? 1 : squares); \
    }
FOR_GEOMETRIC_WIDTHS(LENGTHS, float)
FOR_GEOMETRIC_WIDTHS(LENGTHS, double)

#define FAST_LENGTHS(T, N) \
    BUILTIN T fast_length(T##N p) { return half_sqrt(dot(p, p)); } \
    BUILTIN T fast_distance(T##N p, T##N q) { return fast_length(p - q); } \
    BUILTIN T##N fast_normalize(T##N p) { \
        T squares = dot(p, p); \
        return p * half_rsqrt(squares == 0 ? 1 : squares); \
    }
FOR_GEOMETRIC_WIDTHS(FAST_LENGTHS, float)

/* half */

#define WIDE(N, p) CAST(float, N, p)
#define THROUGH_FLOAT(T, N) \
    BUILTIN T dot(T##N p, T##N q) { return dot(WIDE(N, p), WIDE(N, q)); } \
    BUILTIN T length(T##N p) { return length(WIDE(N, p)); } \
    BUILTIN T distance(T##N p, T##N q) { return distance(WIDE(N, p), WIDE(N, q)); } \
    BUILTIN T##N normalize(T##N p) { return CAST(T, N, normalize(WIDE(N, p))); }
FOR_GEOMETRIC_WIDTHS(THROUGH_FLOAT, half)

BUILTIN half3 cross(half3 p, half3 q) { return CAST(half, 3, cross(WIDE(3, p), WIDE(3, q))); }
BUILTIN half4 cross(half4 p, half4 q) { return (half4)(cross(p.xyz, q.xyz), 0); }
