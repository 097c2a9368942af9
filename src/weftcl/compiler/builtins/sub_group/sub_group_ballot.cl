/* cl_khr_subgroup_ballot and cl_khr_subgroup_non_uniform_vote. One word holds all the lanes. */
#include "lanes.h"

HELPER uint4 as_ballot(uint lanes) { return (uint4)(lanes, 0, 0, 0); }
HELPER uint existing(uint lanes) { return lanes & first_lanes(get_max_sub_group_size()); }
HELPER uint lanes_up_to(void) { return first_lanes(own_lane() + 1); }

SHARED int sub_group_elect(void) { return (ACTIVE_LANES & lanes_below()) == 0; }
SHARED uint4 sub_group_ballot(int vote) { return as_ballot(__weft_ballot(ACTIVE_LANES, vote)); }
SHARED int sub_group_non_uniform_any(int vote) { return sub_group_ballot(vote).x != 0; }
SHARED int sub_group_non_uniform_all(int vote) { return sub_group_ballot(!vote).x == 0; }

#define BROADCAST(T, N) \
    SHARED T##N sub_group_non_uniform_broadcast(T##N x, uint lane) { \
        return from_lane(ACTIVE_LANES, x, lane); \
    }
FOR_TYPES(FOR_WIDTHS, BROADCAST)

#define FROM_FIRST(T) \
    SHARED T sub_group_broadcast_first(T x) { \
        uint active = ACTIVE_LANES; \
        return from_lane(active, x, ctz(active)); \
    } \
    SHARED int sub_group_non_uniform_all_equal(T x) { \
        return sub_group_non_uniform_all(x == sub_group_broadcast_first(x)); \
    }
FOR_TYPES(FROM_FIRST)

BUILTIN int sub_group_ballot_bit_extract(uint4 votes, uint lane) { return votes.x >> lane & 1; }
BUILTIN int sub_group_inverse_ballot(uint4 votes) { return votes.x >> own_lane() & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 votes) { return popcount(existing(votes.x)); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 votes) {
    return popcount(votes.x & lanes_up_to());
}
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 votes) {
    return popcount(votes.x & lanes_below());
}
BUILTIN uint sub_group_ballot_find_lsb(uint4 votes) { return ctz(votes.x); }
BUILTIN uint sub_group_ballot_find_msb(uint4 votes) { return highest_lane(existing(votes.x)); }

BUILTIN uint4 get_sub_group_eq_mask(void) { return as_ballot(1u << own_lane()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return as_ballot(lanes_below()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return as_ballot(lanes_up_to()); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return as_ballot(existing(~lanes_up_to())); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return as_ballot(existing(~lanes_below())); }
