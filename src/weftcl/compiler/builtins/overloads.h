/* Macros that stamp out a function for each type, vector width and address space.
 *
 * Each FOR_x(M, ...) expands M once per x, with x added as the LAST argument, so they nest:
 *
 *     #define SQUARE(T, N) BUILTIN T##N square(T##N x) { return x * x; }
 *     FOR_FLOATS(FOR_WIDTHS, SQUARE)
 *
 * A file may call the builtins of any other file. Once it defines one overload of a name, though,
 * clang sees only the overloads defined above the call. */
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#include "primitives.h"

#define INLINE __attribute__((always_inline))
#define BUILTIN INLINE __attribute__((overloadable))
#define HELPER static inline BUILTIN

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
/* `LIST x` takes the parentheses off a macro argument x. */
#define LIST(...) __VA_ARGS__

/* Types and address spaces */

#define FOR_SIGNED(M, ...) \
    M(__VA_ARGS__ __VA_OPT__(,) char) M(__VA_ARGS__ __VA_OPT__(,) short) \
    M(__VA_ARGS__ __VA_OPT__(,) int) M(__VA_ARGS__ __VA_OPT__(,) long)
#define FOR_UNSIGNED(M, ...) \
    M(__VA_ARGS__ __VA_OPT__(,) uchar) M(__VA_ARGS__ __VA_OPT__(,) ushort) \
    M(__VA_ARGS__ __VA_OPT__(,) uint) M(__VA_ARGS__ __VA_OPT__(,) ulong)
#define FOR_FLOATS(M, ...) \
    M(__VA_ARGS__ __VA_OPT__(,) half) M(__VA_ARGS__ __VA_OPT__(,) float) \
    M(__VA_ARGS__ __VA_OPT__(,) double)
#define FOR_INTEGERS(...) FOR_SIGNED(__VA_ARGS__) FOR_UNSIGNED(__VA_ARGS__)
#define FOR_TYPES(...) FOR_INTEGERS(__VA_ARGS__) FOR_FLOATS(__VA_ARGS__)

#define FOR_WRITABLE_SPACES(M, ...) \
    M(__VA_ARGS__, global) M(__VA_ARGS__, local) M(__VA_ARGS__, private) M(__VA_ARGS__, generic)
#define FOR_SPACES(M, ...) FOR_WRITABLE_SPACES(M, __VA_ARGS__) M(__VA_ARGS__, constant)

/* Widths. That of a scalar is empty, so that T##N names its type too. */

#define FOR_VECTOR_WIDTHS(M, ...) \
    M(__VA_ARGS__, 2) M(__VA_ARGS__, 3) M(__VA_ARGS__, 4) M(__VA_ARGS__, 8) M(__VA_ARGS__, 16)
#define FOR_WIDTHS(M, ...) M(__VA_ARGS__, ) FOR_VECTOR_WIDTHS(M, __VA_ARGS__)

/* The integer types that are as wide as T: SIGNED(float, 4) is int4. */

#define SIGNED(T, N) JOIN(SIGNED_##T, N)
#define UNSIGNED(T, N) JOIN(u, SIGNED(T, N))
#define SIGNED_char char
#define SIGNED_uchar char
#define SIGNED_short short
#define SIGNED_ushort short
#define SIGNED_half short
#define SIGNED_int int
#define SIGNED_uint int
#define SIGNED_float int
#define SIGNED_long long
#define SIGNED_ulong long
#define SIGNED_double long

#define BITS(T) (8 * (int)sizeof(T))
#define IS_SIGNED(T) ((T)-1 < 0)
#define HIGHEST(T) ((T)(ULONG_MAX >> (64 - BITS(T) + IS_SIGNED(T))))
#define LOWEST(T) ((T)~HIGHEST(T))

#define AS(TYPE, x) __builtin_astype((x), TYPE)

/* C's conversion of each element: CAST(int, 4, x). */
#define CAST(T, N, x) JOIN(CAST_, N)(JOIN(T, N), x)
#define CAST_(TYPE, x) ((TYPE)(x))
#define CAST_2(TYPE, x) __builtin_convertvector((x), TYPE)
#define CAST_3 CAST_2
#define CAST_4 CAST_2
#define CAST_8 CAST_2
#define CAST_16 CAST_2

/* For every type and width, whatever overloads a file has defined. */
#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define ABS __builtin_elementwise_abs

/* `M(..., 0), M(..., 1), ...` for each element of a vector. */

#define ELEMENTS(N, M, ...) ELEMENTS_##N(M, __VA_ARGS__)
#define ELEMENTS_2(M, ...) M(__VA_ARGS__, 0), M(__VA_ARGS__, 1)
#define ELEMENTS_3(M, ...) ELEMENTS_2(M, __VA_ARGS__), M(__VA_ARGS__, 2)
#define ELEMENTS_4(M, ...) ELEMENTS_3(M, __VA_ARGS__), M(__VA_ARGS__, 3)
#define ELEMENTS_8(M, ...) \
    ELEMENTS_4(M, __VA_ARGS__), \
    M(__VA_ARGS__, 4), M(__VA_ARGS__, 5), M(__VA_ARGS__, 6), M(__VA_ARGS__, 7)
#define ELEMENTS_16(M, ...) \
    ELEMENTS_8(M, __VA_ARGS__), \
    M(__VA_ARGS__, 8), M(__VA_ARGS__, 9), M(__VA_ARGS__, 10), M(__VA_ARGS__, 11), \
    M(__VA_ARGS__, 12), M(__VA_ARGS__, 13), M(__VA_ARGS__, 14), M(__VA_ARGS__, 15)

/* The vector overloads of a scalar function, given its result type and its parameter types:
 * VECTORIZE_2(ldexp, float, float, int). */

#define VECTORIZE_1(...) FOR_VECTOR_WIDTHS(ELEMENTWISE_1, __VA_ARGS__)
#define VECTORIZE_2(...) FOR_VECTOR_WIDTHS(ELEMENTWISE_2, __VA_ARGS__)
#define VECTORIZE_3(...) FOR_VECTOR_WIDTHS(ELEMENTWISE_3, __VA_ARGS__)

#define CALL_1(name, i) name(x[i])
#define CALL_2(name, i) name(x[i], y[i])
#define CALL_3(name, i) name(x[i], y[i], z[i])
#define ELEMENTWISE_1(name, R, X, N) \
    BUILTIN R##N name(X##N x) { return (R##N)(ELEMENTS(N, CALL_1, name)); }
#define ELEMENTWISE_2(name, R, X, Y, N) \
    BUILTIN R##N name(X##N x, Y##N y) { return (R##N)(ELEMENTS(N, CALL_2, name)); }
#define ELEMENTWISE_3(name, R, X, Y, Z, N) \
    BUILTIN R##N name(X##N x, Y##N y, Z##N z) { return (R##N)(ELEMENTS(N, CALL_3, name)); }
