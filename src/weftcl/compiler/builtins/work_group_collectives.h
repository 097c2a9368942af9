/* Work-group collectives, for any type. They use no sub-groups, which scalar code lacks.
 *
 * Each ends with a barrier, after which the next one may overwrite the scratch memory. */
#pragma once

#include "work_group.h"

#define SCRATCH(T) ((local T *)__weft_group_scratch())

#define COLUMNS 16u

#define BROADCASTS(T) \
    SHARED T work_group_broadcast(T x, size_t i, size_t j, size_t k) { \
        if ((get_local_id(0) == i) & (get_local_id(1) == j) & (get_local_id(2) == k)) \
            SCRATCH(T)[0] = x; \
        __weft_barrier(); \
        x = SCRATCH(T)[0]; \
        __weft_barrier(); \
        return x; \
    } \
    SHARED T work_group_broadcast(T x, size_t i, size_t j) { \
        return work_group_broadcast(x, i, j, 0); \
    } \
    SHARED T work_group_broadcast(T x, size_t i) { return work_group_broadcast(x, i, 0, 0); }

/* On a CPU one thread runs the group, so the least work is best; on a GPU the fewest steps are. */
#define SCANS(T, operation, identity) \
    SHARED_HELPER void scan_in_turn_##operation(local T *values) { \
        if (item_index() == 0) { \
            T total = values[0]; \
            for (uint i = 1; i < item_count(); i++) \
                values[i] = total = combine_##operation(total, values[i]); \
        } \
        __weft_barrier(); \
    } \
    SHARED_HELPER void scan_by_doubling_##operation(local T *values) { \
        uint item = item_index(); \
        for (uint reach = 1; reach < item_count(); reach *= 2) { \
            T total = values[item]; \
            if (item >= reach) total = combine_##operation(values[item - reach], total); \
            __weft_barrier(); \
            values[item] = total; \
            __weft_barrier(); \
        } \
    } \
    /* The operation over the first `count` work-items. */ \
    SHARED_HELPER T prefix_##operation(T x, int count) { \
        SCRATCH(T)[get_local_linear_id()] = x; \
        __weft_barrier(); \
        if (__weft_is_gpu()) \
            scan_by_doubling_##operation(SCRATCH(T)); \
        else \
            scan_in_turn_##operation(SCRATCH(T)); \
        x = count > 0 ? SCRATCH(T)[count - 1] : (T)identity; \
        __weft_barrier(); \
        return x; \
    } \
    /* The first work-items make a vector, and each combines one column of the values. */ \
    SHARED_HELPER T reduce_by_columns_##operation(T x) { \
        uint item = item_index(), count = item_count(); \
        SCRATCH(T)[get_local_linear_id()] = x; \
        __weft_barrier(); \
        if (item < COLUMNS) { \
            local T *column = SCRATCH(T) + item; \
            T total = *column; \
            for (uint row = 1; row < count / COLUMNS; row++) \
                total = combine_##operation(total, column[row * COLUMNS]); \
            if (count > COLUMNS && item < count % COLUMNS) \
                total = combine_##operation(total, column[count & -COLUMNS]); \
            *column = total; \
        } \
        __weft_barrier(); \
        if (item == 0) { \
            T total = SCRATCH(T)[0]; \
            for (uint i = 1; i < min(count, COLUMNS); i++) \
                total = combine_##operation(total, SCRATCH(T)[i]); \
            SCRATCH(T)[0] = total; \
        } \
        __weft_barrier(); \
        x = SCRATCH(T)[0]; \
        __weft_barrier(); \
        return x; \
    } \
    SHARED T work_group_reduce_##operation(T x) { \
        if (__weft_is_gpu()) return prefix_##operation(x, item_count()); \
        return reduce_by_columns_##operation(x); \
    } \
    SHARED T work_group_scan_inclusive_##operation(T x) { \
        return prefix_##operation(x, item_index() + 1); \
    } \
    SHARED T work_group_scan_exclusive_##operation(T x) { \
        return prefix_##operation(x, item_index()); \
    }
