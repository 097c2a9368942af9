/* cl_khr_subgroup_shuffle, cl_khr_subgroup_shuffle_relative and cl_khr_subgroup_rotate. */
#include "lanes.h"

HELPER uint rotated_lane(int delta) {
    int size = get_max_sub_group_size(), rest = delta % size;
    int lane = own_lane() + (rest < 0 ? rest + size : rest);
    return lane < size ? lane : lane - size;
}

#define SHUFFLES(T) \
    SHARED T sub_group_shuffle(T x, uint lane) { return from_lane(ACTIVE_LANES, x, lane); } \
    SHARED T sub_group_shuffle_xor(T x, uint bits) { \
        return sub_group_shuffle(x, own_lane() ^ bits); \
    } \
    SHARED T sub_group_shuffle_up(T x, uint delta) { \
        return sub_group_shuffle(x, own_lane() - delta); \
    } \
    SHARED T sub_group_shuffle_down(T x, uint delta) { \
        return sub_group_shuffle(x, own_lane() + delta); \
    } \
    SHARED T sub_group_rotate(T x, int delta) { return sub_group_shuffle(x, rotated_lane(delta)); } \
    SHARED T sub_group_clustered_rotate(T x, int delta, uint size) { \
        return sub_group_shuffle(x, bitselect(own_lane(), own_lane() + delta, size - 1)); \
    }
FOR_TYPES(SHUFFLES)
