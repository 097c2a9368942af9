/* Functions of generic pointers. Clang lowers to_global and its kin to the unmangled names. */
#include "overloads.h"

enum { PRIVATE_SPACE = 0, GLOBAL_SPACE = 1, LOCAL_SPACE = 3 };

#define NARROWING(space, number) \
    INLINE space void *__to_##space(generic void *p) { \
        return __weft_address_space(p) == number ? (space void *)p : 0; \
    }
NARROWING(global, GLOBAL_SPACE)
NARROWING(local, LOCAL_SPACE)
NARROWING(private, PRIVATE_SPACE)

BUILTIN cl_mem_fence_flags get_fence(const generic void *p) {
    return __weft_address_space(p) == LOCAL_SPACE ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

BUILTIN cl_mem_fence_flags get_fence(generic void *p) { return get_fence((const generic void *)p); }
