/* Sub-group functions. Only the last sub-group of a work-group can be short. */
#include "work_group.h"

#define LANES __weft_sub_group_size()

HELPER uint sub_groups_for(uint items) { return (items + LANES - 1) / LANES; }

HELPER uint enqueued_item_count(void) {
    return get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
}

BUILTIN uint get_sub_group_id(void) { return item_index() / LANES; }
BUILTIN uint get_sub_group_local_id(void) { return item_index() % LANES; }
BUILTIN uint get_max_sub_group_size(void) { return min(LANES, enqueued_item_count()); }
BUILTIN uint get_num_sub_groups(void) { return sub_groups_for(item_count()); }
BUILTIN uint get_enqueued_num_sub_groups(void) { return sub_groups_for(enqueued_item_count()); }

BUILTIN uint get_sub_group_size(void) {
    return min(LANES, item_count() - get_sub_group_id() * LANES);
}

SHARED int sub_group_any(int predicate) { return __weft_ballot(predicate) != 0; }
SHARED int sub_group_all(int predicate) { return __weft_ballot(!predicate) == 0; }

SHARED_HELPER ushort from_lane(ushort x, uint lane) { return __weft_shuffle(x, lane); }
SHARED_HELPER uint from_lane(uint x, uint lane) { return __weft_shuffle(x, lane); }
SHARED_HELPER ulong from_lane(ulong x, uint lane) {
    return upsample(__weft_shuffle(x >> 32, lane), __weft_shuffle(x, lane));
}

#define BROADCAST(T) \
    SHARED T sub_group_broadcast(T x, uint lane) { \
        return AS(T, from_lane(AS(UNSIGNED(T, ), x), lane % LANES)); \
    }
FOR_COLLECTIVE_TYPES(BROADCAST)

/* This library's broadcast lets each lane name another source, which the scans rely on. */
#define SCANS(T, operation, identity) \
    SHARED_HELPER T scan_step_##operation(T x, uint reach) { \
        if (reach >= LANES) return x; \
        uint lane = get_sub_group_local_id(); \
        T total = operation(sub_group_broadcast(x, lane - reach), x); \
        return lane < reach ? x : total; \
    } \
    SHARED T sub_group_scan_inclusive_##operation(T x) { \
        x = scan_step_##operation(x, 1); \
        x = scan_step_##operation(x, 2); \
        x = scan_step_##operation(x, 4); \
        x = scan_step_##operation(x, 8); \
        return scan_step_##operation(x, 16); \
    } \
    SHARED T sub_group_scan_exclusive_##operation(T x) { \
        uint lane = get_sub_group_local_id(); \
        T before = sub_group_broadcast(sub_group_scan_inclusive_##operation(x), lane - 1); \
        return lane == 0 ? (T)identity : before; \
    } \
    SHARED T sub_group_reduce_##operation(T x) { \
        uint last = get_sub_group_size() - 1; \
        return sub_group_broadcast(sub_group_scan_inclusive_##operation(x), last); \
    }
FOR_REDUCTIONS(SCANS)
