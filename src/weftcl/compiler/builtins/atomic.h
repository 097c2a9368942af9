/* What the C11 atomics of all types have in common. */
#pragma once

#include "overloads.h"

#define BITS_AT(T, space, p) ((space UNSIGNED(T, ) *)p)
#define BITS_OF(T, x) AS(UNSIGNED(T, ), x)

/* A function with a scope, with only an order, and with neither. The body sees `order`. */
#define THREE_FORMS(RESULT, name, parameters, arguments, ...) \
    BUILTIN RESULT name##_explicit(LIST parameters, memory_order order) { __VA_ARGS__; } \
    BUILTIN RESULT name##_explicit(LIST parameters, memory_order order, memory_scope scope) { \
        return name##_explicit(LIST arguments, order); \
    } \
    BUILTIN RESULT name parameters { return name##_explicit(LIST arguments, memory_order_seq_cst); }

#define MOVES(T, space) \
    BUILTIN void atomic_init(volatile space atomic_##T *p, T x) { *(space T *)p = x; } \
    THREE_FORMS(void, atomic_store, (volatile space atomic_##T *p, T x), (p, x), \
                __atomic_store_n(BITS_AT(T, space, p), BITS_OF(T, x), order)) \
    THREE_FORMS(T, atomic_load, (volatile space atomic_##T *p), (p), \
                return AS(T, __atomic_load_n(BITS_AT(T, space, p), order))) \
    THREE_FORMS(T, atomic_exchange, (volatile space atomic_##T *p, T x), (p, x), \
                return AS(T, __atomic_exchange_n(BITS_AT(T, space, p), BITS_OF(T, x), order)))

#define FETCH(operation, T, OPERAND, space) \
    THREE_FORMS(T, atomic_fetch_##operation, (volatile space atomic_##T *p, OPERAND x), (p, x), \
                return __atomic_fetch_##operation((space T *)p, (T)x, order))
