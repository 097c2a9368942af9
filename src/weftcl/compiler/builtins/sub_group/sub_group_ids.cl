/* Where a work-item stands among the sub-groups. */
#include "lanes.h"

HELPER uint sub_groups_for(uint items) { return (items + LANES - 1) / LANES; }

HELPER uint enqueued_item_count(void) {
    return get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
}

BUILTIN uint get_sub_group_id(void) { return __weft_sub_group_of(item_index()); }
BUILTIN uint get_sub_group_local_id(void) { return own_lane(); }
BUILTIN uint get_max_sub_group_size(void) { return min(LANES, enqueued_item_count()); }
BUILTIN uint get_num_sub_groups(void) { return sub_groups_for(item_count()); }
BUILTIN uint get_enqueued_num_sub_groups(void) { return sub_groups_for(enqueued_item_count()); }

BUILTIN uint get_sub_group_size(void) {
    if (item_count() % LANES == 0) return LANES;
    return min(LANES, item_count() - get_sub_group_id() * LANES);
}
