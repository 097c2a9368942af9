/* The collectives that a whole sub-group calls, with cl_khr_subgroup_extended_types. */
#include "lanes.h"

SHARED int sub_group_any(int predicate) { return __weft_ballot(EVERY_LANE, predicate) != 0; }
SHARED int sub_group_all(int predicate) { return __weft_ballot(EVERY_LANE, !predicate) == 0; }

#define BROADCAST(T, N) \
    SHARED T##N sub_group_broadcast(T##N x, uint lane) { return from_lane(EVERY_LANE, x, lane); }
FOR_TYPES(FOR_WIDTHS, BROADCAST)

#define SCANS(T, operation, identity) \
    SHARED_HELPER T scan_step_##operation(T x, uint reach) { \
        if (reach >= LANES) return x; \
        T total = combine_##operation(from_lane(EVERY_LANE, x, own_lane() - reach), x); \
        return own_lane() < reach ? x : total; \
    } \
    SHARED T sub_group_scan_inclusive_##operation(T x) { \
        x = scan_step_##operation(x, 1); \
        x = scan_step_##operation(x, 2); \
        x = scan_step_##operation(x, 4); \
        x = scan_step_##operation(x, 8); \
        return scan_step_##operation(x, 16); \
    } \
    SHARED T sub_group_scan_exclusive_##operation(T x) { \
        T before = from_lane(EVERY_LANE, sub_group_scan_inclusive_##operation(x), own_lane() - 1); \
        return own_lane() == 0 ? (T)identity : before; \
    } \
    SHARED T sub_group_reduce_##operation(T x) { \
        uint last = get_sub_group_size() - 1; \
        return from_lane(EVERY_LANE, sub_group_scan_inclusive_##operation(x), last); \
    }
FOR_REDUCTIONS(SCANS)
FOR_NARROW_REDUCTIONS(SCANS)
