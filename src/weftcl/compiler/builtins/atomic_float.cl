/* cl_ext_float_atomics. */
#include "atomic.h"

#define FLOAT_ATOMIC(space, T) \
    FETCH(add, T, T, space) FETCH(sub, T, T, space) FETCH(min, T, T, space) FETCH(max, T, T, space)

/* Clang declares the value of a store as an atomic_half too, which C cannot tell from a half. */
#define STORE(space, number, name, mangled_rest, ...) \
    INLINE void store_##space##_##mangled_rest(volatile space atomic_half *p, half x, ##__VA_ARGS__) \
        __asm(#name "PU3AS" #number "VU7_AtomicDh" #mangled_rest); \
    INLINE void store_##space##_##mangled_rest(volatile space atomic_half *p, half x, ##__VA_ARGS__)
#define STORES(space, number) \
    STORE(space, number, _Z12atomic_store, S_) { atomic_store(p, x); } \
    STORE(space, number, _Z21atomic_store_explicit, S_12memory_order, int order) { \
        atomic_store_explicit(p, x, order); \
    } \
    STORE(space, number, _Z21atomic_store_explicit, S_12memory_order12memory_scope, int order, \
          int scope) { \
        atomic_store_explicit(p, x, order); \
    }

#define IN_SPACE(space, number) \
    MOVES(half, space) STORES(space, number) FOR_FLOATS(FLOAT_ATOMIC, space)
IN_SPACE(global, 1)
IN_SPACE(local, 3)
IN_SPACE(generic, 4)
