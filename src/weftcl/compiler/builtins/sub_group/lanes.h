/* What the sub-group functions share. A work-item's place in its sub-group is its lane, and only
 * the last sub-group of a work-group can be short. */
#pragma once

#include "work_group.h"

#define LANES __weft_sub_group_size()
/* The members of a call that the whole sub-group must make, and of one that any part of it may. */
#define EVERY_LANE UINT_MAX
#define ACTIVE_LANES __weft_active_lanes()

HELPER uint own_lane(void) { return __weft_lane_of(item_index()); }

/* Sets of lanes, as bits. `count` is 1 to 32. */
HELPER uint first_lanes(uint count) { return UINT_MAX >> (32 - count); }
HELPER uint lanes_below(void) { return (1u << own_lane()) - 1; }
HELPER uint highest_lane(uint lanes) { return 31 - clz(lanes); }

/* `x` as another lane has it. Each lane may name another one, modulo the size. */
#define FROM_LANE(T) \
    SHARED_HELPER T from_lane(uint members, T x, uint lane) { \
        ulong bits = AS(UNSIGNED(T, ), x); \
        ulong moved = __weft_shuffle(members, bits, lane % LANES); \
        if (BITS(T) > 32) moved |= (ulong)__weft_shuffle(members, bits >> 32, lane % LANES) << 32; \
        return AS(T, (UNSIGNED(T, ))moved); \
    }
#define ELEMENT_FROM_LANE(lane, i) from_lane(members, x[i], lane)
#define VECTOR_FROM_LANE(T, N) \
    SHARED_HELPER T##N from_lane(uint members, T##N x, uint lane) { \
        return (T##N)(ELEMENTS(N, ELEMENT_FROM_LANE, lane)); \
    }
FOR_TYPES(FROM_LANE)
FOR_TYPES(FOR_VECTOR_WIDTHS, VECTOR_FROM_LANE)
