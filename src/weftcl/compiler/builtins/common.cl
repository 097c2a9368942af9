/* Common functions. */
#include "overloads.h"

#define COMMON(T, N) \
    BUILTIN T##N min(T##N x, T##N y) { return y < x ? y : x; } \
    BUILTIN T##N max(T##N x, T##N y) { return x < y ? y : x; } \
    BUILTIN T##N clamp(T##N x, T##N low, T##N high) { return fmin(fmax(x, low), high); } \
    BUILTIN T##N degrees(T##N x) { return x * (T)(180 / M_PI); } \
    BUILTIN T##N radians(T##N x) { return x * (T)(M_PI / 180); } \
    BUILTIN T##N mix(T##N x, T##N y, T##N a) { return mad(y - x, a, x); } \
    BUILTIN T##N step(T##N edge, T##N x) { return x < edge ? (T##N)0 : (T##N)1; } \
    BUILTIN T##N smoothstep(T##N start, T##N end, T##N x) { \
        T##N t = min(max((x - start) / (end - start), (T##N)0), (T##N)1); \
        return t * t * mad(t, (T##N)-2, (T##N)3); \
    } \
    BUILTIN T##N sign(T##N x) { \
        T##N zero = x == (T)0 ? x : (T##N)0; \
        return x > (T)0 ? (T##N)1 : x < (T)0 ? (T##N)-1 : zero; \
    }
FOR_FLOATS(FOR_WIDTHS, COMMON)

#define SCALAR_OPERANDS(T, N) \
    BUILTIN T##N min(T##N x, T y) { return min(x, (T##N)y); } \
    BUILTIN T##N max(T##N x, T y) { return max(x, (T##N)y); } \
    BUILTIN T##N clamp(T##N x, T low, T high) { return clamp(x, (T##N)low, (T##N)high); } \
    BUILTIN T##N mix(T##N x, T##N y, T a) { return mix(x, y, (T##N)a); } \
    BUILTIN T##N step(T edge, T##N x) { return step((T##N)edge, x); } \
    BUILTIN T##N smoothstep(T start, T end, T##N x) { \
        return smoothstep((T##N)start, (T##N)end, x); \
    }
FOR_FLOATS(FOR_VECTOR_WIDTHS, SCALAR_OPERANDS)
