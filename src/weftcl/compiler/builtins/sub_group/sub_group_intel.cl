/* The shuffles and collectives of cl_intel_subgroups, and of its kin for char and short. */
#include "lanes.h"

/* Lane `index` of a row that has all of `first` and then all of `second`. */
#define SHUFFLES(T, N) \
    SHARED_HELPER T##N from_either(T##N first, T##N second, uint index) { \
        uint active = ACTIVE_LANES, size = get_max_sub_group_size(); \
        uint lane = index < size ? index : index - size; \
        T##N from_first = from_lane(active, first, lane); \
        T##N from_second = from_lane(active, second, lane); \
        return index < size ? from_first : from_second; \
    } \
    SHARED T##N intel_sub_group_shuffle(T##N x, uint lane) { \
        return from_lane(ACTIVE_LANES, x, lane); \
    } \
    SHARED T##N intel_sub_group_shuffle_xor(T##N x, uint bits) { \
        return from_lane(ACTIVE_LANES, x, own_lane() ^ bits); \
    } \
    SHARED T##N intel_sub_group_shuffle_down(T##N current, T##N next, uint delta) { \
        return from_either(current, next, own_lane() + delta); \
    } \
    SHARED T##N intel_sub_group_shuffle_up(T##N previous, T##N current, uint delta) { \
        return from_either(previous, current, get_max_sub_group_size() + own_lane() - delta); \
    }
FOR_TYPES(FOR_WIDTHS, SHUFFLES)

#define ALIAS(T, name) SHARED T intel_##name(T x) { return name(x); }
#define SCANS(T, operation, identity) \
    ALIAS(T, sub_group_reduce_##operation) \
    ALIAS(T, sub_group_scan_inclusive_##operation) \
    ALIAS(T, sub_group_scan_exclusive_##operation)
FOR_NARROW_REDUCTIONS(SCANS)

#define BROADCAST(T) \
    SHARED T intel_sub_group_broadcast(T x, uint lane) { return from_lane(EVERY_LANE, x, lane); }
FOR_INTEGERS(BROADCAST)
