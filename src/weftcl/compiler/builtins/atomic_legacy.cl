/* The atomic_* and atom_* functions of OpenCL 1.x, which order no other access.
 *
 * `volatile` is cast away, so that the compiler may merge the updates of several work-items. */
#include "overloads.h"

#define UPDATE(name, primitive, T, space) \
    BUILTIN T name(volatile space T *p, T x) { \
        return primitive((space T *)p, x, __ATOMIC_RELAXED); \
    }

#define ATOMICS(prefix, T, space) \
    UPDATE(prefix##_add, __atomic_fetch_add, T, space) \
    UPDATE(prefix##_sub, __atomic_fetch_sub, T, space) \
    UPDATE(prefix##_min, __atomic_fetch_min, T, space) \
    UPDATE(prefix##_max, __atomic_fetch_max, T, space) \
    UPDATE(prefix##_and, __atomic_fetch_and, T, space) \
    UPDATE(prefix##_or, __atomic_fetch_or, T, space) \
    UPDATE(prefix##_xor, __atomic_fetch_xor, T, space) \
    UPDATE(prefix##_xchg, __atomic_exchange_n, T, space) \
    BUILTIN T prefix##_inc(volatile space T *p) { return prefix##_add(p, (T)1); } \
    BUILTIN T prefix##_dec(volatile space T *p) { return prefix##_sub(p, (T)1); } \
    BUILTIN T prefix##_cmpxchg(volatile space T *p, T expected, T x) { \
        __atomic_compare_exchange_n((space T *)p, &expected, x, false, __ATOMIC_RELAXED, \
                                    __ATOMIC_RELAXED); \
        return expected; \
    }

/* The specification has only `atom_cmpxchg` for 64 bits, but programs written on GPUs use this. */
#define WIDE_CMPXCHG(T, space) \
    BUILTIN T atomic_cmpxchg(volatile space T *p, T expected, T x) { \
        return atom_cmpxchg(p, expected, x); \
    }

#define IN_SPACE(space) \
    ATOMICS(atomic, int, space) \
    ATOMICS(atomic, uint, space) \
    ATOMICS(atom, int, space) \
    ATOMICS(atom, uint, space) \
    ATOMICS(atom, long, space) \
    ATOMICS(atom, ulong, space) \
    WIDE_CMPXCHG(long, space) \
    WIDE_CMPXCHG(ulong, space) \
    BUILTIN float atomic_xchg(volatile space float *p, float x) { \
        return as_float(atomic_xchg((volatile space int *)p, as_int(x))); \
    }
IN_SPACE(global)
IN_SPACE(local)
