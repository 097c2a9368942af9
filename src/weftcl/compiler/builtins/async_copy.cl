/* Asynchronous copies. Each work-item copies its share at once, so waiting is a barrier. */
#include "work_group.h"

/* Vectors of 3 are copied as vectors of 4. */
#define MOVED_(T) T
#define MOVED_2(T) T##2
#define MOVED_3(T) T##4
#define MOVED_4(T) T##4
#define MOVED_8(T) T##8
#define MOVED_16(T) T##16

#define COPY(to_space, from_space, to_stride, from_stride, T, N) \
    SHARED event_t async_work_group_strided_copy(to_space T##N *to, const from_space T##N *from, \
                                                 size_t count, size_t stride, event_t event) { \
        for (size_t i = get_local_linear_id(); i < count; i += item_count()) \
            ((to_space MOVED_##N(T) *)to)[i * to_stride] = \
                ((const from_space MOVED_##N(T) *)from)[i * from_stride]; \
        return event; \
    } \
    SHARED event_t async_work_group_copy(to_space T##N *to, const from_space T##N *from, \
                                         size_t count, event_t event) { \
        return async_work_group_strided_copy(to, from, count, 1, event); \
    }

#define COPIES(T, N) \
    COPY(local, global, 1, stride, T, N) \
    COPY(global, local, stride, 1, T, N) \
    /* A hint, and the processor's own prefetcher does better. */ \
    BUILTIN void prefetch(const global T##N *p, size_t count) {}
FOR_TYPES(FOR_WIDTHS, COPIES)

SHARED void wait_group_events(int count, private event_t *events) { __weft_barrier(); }
SHARED void wait_group_events(int count, generic event_t *events) { __weft_barrier(); }
