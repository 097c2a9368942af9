/* Work-item functions. */
#include "overloads.h"

/* The primitives know three dimensions, and programs may pass any number. */
#define BY_DIMENSION(name, primitive, beyond) \
    BUILTIN size_t name(uint dim) { \
        size_t answer = primitive(dim); \
        return dim < 3 ? answer : beyond; \
    }

BY_DIMENSION(get_global_id, __weft_global_id, 0)
BY_DIMENSION(get_local_id, __weft_local_id, 0)
BY_DIMENSION(get_group_id, __weft_group_id, 0)
BY_DIMENSION(get_global_offset, __weft_global_offset, 0)
BY_DIMENSION(get_global_size, __weft_global_size, 1)
BY_DIMENSION(get_local_size, __weft_local_size, 1)
BY_DIMENSION(get_enqueued_local_size, __weft_enqueued_local_size, 1)
BY_DIMENSION(get_num_groups, __weft_group_count, 1)

BUILTIN uint get_work_dim(void) { return __weft_work_dim(); }

BUILTIN size_t get_global_linear_id(void) {
    size_t x = __weft_global_id(0) - __weft_global_offset(0);
    size_t y = __weft_global_id(1) - __weft_global_offset(1);
    size_t z = __weft_global_id(2) - __weft_global_offset(2);
    return (z * __weft_global_size(1) + y) * __weft_global_size(0) + x;
}

BUILTIN size_t get_local_linear_id(void) {
    size_t row = __weft_local_id(2) * __weft_local_size(1) + __weft_local_id(1);
    return row * __weft_local_size(0) + __weft_local_id(0);
}
