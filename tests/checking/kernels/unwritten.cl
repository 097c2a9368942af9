kernel void never_written(global int *out, local int *scratch) {
    out[get_global_id(0)] = scratch[get_local_id(0)]; // uninitialized-read
}

kernel void halo_left_out(global int *out, global const int *in) {
    local int tile[17];
    int i = get_global_id(0), lid = get_local_id(0);
    tile[lid] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[lid] + tile[lid + 1]; // uninitialized-read
}

kernel void counter_not_cleared(global int *out) {
    local int count;
    out[get_global_id(0)] = atomic_inc(&count); // uninitialized-read
}

kernel void written_in_the_first_group(global int *out) {
    local int tile[16];
    int lid = get_local_id(0);
    if (get_group_id(0) == 0)
        tile[lid] = lid;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[15 - lid]; // uninitialized-read
}

kernel void every_other_element(global int *out) {
    local int tile[32];
    int lid = get_local_id(0);
    tile[2 * lid] = lid;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[lid]; // uninitialized-read
}
