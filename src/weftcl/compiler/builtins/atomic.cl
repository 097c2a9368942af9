/* C11 atomics. Every scope is served as the widest, and floating values move as their bits. */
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

#define COMPARE_EXCHANGE(name, T, space, expected_space) \
    BUILTIN bool name##_explicit(volatile space atomic_##T *p, expected_space T *expected, T x, \
                                 memory_order success, memory_order failure) { \
        UNSIGNED(T, ) seen = BITS_OF(T, *expected); \
        bool swapped = \
            compare_exchange(BITS_AT(T, space, p), &seen, BITS_OF(T, x), success, failure); \
        if (!swapped) *expected = AS(T, seen); \
        return swapped; \
    } \
    BUILTIN bool name##_explicit(volatile space atomic_##T *p, expected_space T *expected, T x, \
                                 memory_order success, memory_order failure, memory_scope scope) { \
        return name##_explicit(p, expected, x, success, failure); \
    } \
    BUILTIN bool name(volatile space atomic_##T *p, expected_space T *expected, T x) { \
        return name##_explicit(p, expected, x, memory_order_seq_cst, memory_order_seq_cst); \
    }
#define BOTH_STRENGTHS(...) \
    COMPARE_EXCHANGE(atomic_compare_exchange_strong, __VA_ARGS__) \
    COMPARE_EXCHANGE(atomic_compare_exchange_weak, __VA_ARGS__)

#define ANY_ATOMIC(T, space) \
    BUILTIN void atomic_init(volatile space atomic_##T *p, T x) { *(space T *)p = x; } \
    THREE_FORMS(void, atomic_store, (volatile space atomic_##T *p, T x), (p, x), \
                __atomic_store_n(BITS_AT(T, space, p), BITS_OF(T, x), order)) \
    THREE_FORMS(T, atomic_load, (volatile space atomic_##T *p), (p), \
                return AS(T, __atomic_load_n(BITS_AT(T, space, p), order))) \
    THREE_FORMS(T, atomic_exchange, (volatile space atomic_##T *p, T x), (p, x), \
                return AS(T, __atomic_exchange_n(BITS_AT(T, space, p), BITS_OF(T, x), order))) \
    FOR_WRITABLE_SPACES(BOTH_STRENGTHS, T, space)

#define FETCH(operation, T, OPERAND, space) \
    THREE_FORMS(T, atomic_fetch_##operation, (volatile space atomic_##T *p, OPERAND x), (p, x), \
                return __atomic_fetch_##operation((space T *)p, (T)x, order))

#define INTEGER_ATOMIC(T, space) \
    ANY_ATOMIC(T, space) \
    FETCH(add, T, T, space) FETCH(sub, T, T, space) \
    FETCH(min, T, T, space) FETCH(max, T, T, space) \
    FETCH(and, T, T, space) FETCH(or, T, T, space) FETCH(xor, T, T, space)

/* Clang branches on both orders, so this large function is kept to one for each size. */
#define COMPARE_EXCHANGE_BITS(T, space) \
    HELPER bool compare_exchange(space T *p, private T *seen, T x, int success, int failure) { \
        return __atomic_compare_exchange_n(p, seen, x, false, success, failure); \
    }

#define IN_SPACE(space) \
    COMPARE_EXCHANGE_BITS(uint, space) \
    COMPARE_EXCHANGE_BITS(ulong, space) \
    INTEGER_ATOMIC(int, space) \
    INTEGER_ATOMIC(uint, space) \
    INTEGER_ATOMIC(long, space) \
    INTEGER_ATOMIC(ulong, space) \
    ANY_ATOMIC(float, space) \
    ANY_ATOMIC(double, space) \
    /* atomic_uintptr_t takes a ptrdiff_t. */ \
    FETCH(add, ulong, long, space) \
    FETCH(sub, ulong, long, space) \
    THREE_FORMS(bool, atomic_flag_test_and_set, (volatile space atomic_flag *p), (p), \
                return atomic_exchange_explicit(p, 1, order)) \
    THREE_FORMS(void, atomic_flag_clear, (volatile space atomic_flag *p), (p), \
                atomic_store_explicit(p, 0, order))
IN_SPACE(global)
IN_SPACE(local)
IN_SPACE(generic)
