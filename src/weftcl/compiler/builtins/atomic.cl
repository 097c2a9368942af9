/* C11 atomics. Every scope is served as the widest, and floating values move as their bits. */
#include "atomic.h"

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

#define ANY_ATOMIC(T, space) MOVES(T, space) FOR_WRITABLE_SPACES(BOTH_STRENGTHS, T, space)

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
