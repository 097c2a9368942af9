/* cl_khr_subgroup_non_uniform_arithmetic and cl_khr_subgroup_clustered_reduce.
 *
 * An inactive lane cannot pass a value on. So each active lane points to the one before it, and
 * every round doubles the reach of those pointers (Wyllie's list ranking). */
#include "lanes.h"

#define NO_LANE UINT_MAX

/* Without a lane before the caller's, this is NO_LANE. */
HELPER uint lane_before(uint peers) { return highest_lane(peers & lanes_below()); }

HELPER uint own_cluster(uint size) {
    size = min(size, LANES);
    return first_lanes(size) << (own_lane() & -size);
}

#define SCANS(T, operation, identity) \
    /* The inclusive scan over `peers`, which are at most `count` of the `active` lanes. */ \
    SHARED_HELPER T scan_##operation(uint active, uint peers, uint count, T x) { \
        uint before = lane_before(peers); \
        for (uint reach = 1; reach < min(count, LANES); reach *= 2) { \
            T total = combine_##operation(from_lane(active, x, before), x); \
            uint further = from_lane(active, before, before); \
            x = before == NO_LANE ? x : total; \
            before = before == NO_LANE ? NO_LANE : further; \
        } \
        return x; \
    } \
    SHARED T sub_group_clustered_reduce_##operation(T x, uint size) { \
        uint active = ACTIVE_LANES, peers = active & own_cluster(size); \
        return from_lane(active, scan_##operation(active, peers, size, x), highest_lane(peers)); \
    } \
    SHARED T sub_group_non_uniform_reduce_##operation(T x) { \
        return sub_group_clustered_reduce_##operation(x, LANES); \
    } \
    SHARED T sub_group_non_uniform_scan_inclusive_##operation(T x) { \
        uint active = ACTIVE_LANES; \
        return scan_##operation(active, active, LANES, x); \
    } \
    SHARED T sub_group_non_uniform_scan_exclusive_##operation(T x) { \
        uint active = ACTIVE_LANES, before = lane_before(active); \
        T total = from_lane(active, scan_##operation(active, active, LANES, x), before); \
        return before == NO_LANE ? (T)identity : total; \
    }
FOR_REDUCTIONS(SCANS)
FOR_NARROW_REDUCTIONS(SCANS)
FOR_PRODUCTS_AND_BITS(SCANS)

#define TRUTHS(operation) \
    LOGICAL(sub_group_non_uniform_, operation) \
    SHARED int sub_group_clustered_reduce_logical_##operation(int x, uint size) { \
        return sub_group_clustered_reduce_##operation((int)(x != 0), size); \
    }
TRUTHS(and)
TRUTHS(or)
TRUTHS(xor)
