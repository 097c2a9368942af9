kernel void no_barrier_before_reading(global int *out, local int *scratch) {
    int i = get_global_id(0), lid = get_local_id(0);
    scratch[lid] = i; // data-race
    out[i] = scratch[15 - lid]; // data-race
}

kernel void no_barrier_before_reuse(global int *out, global const int *in) {
    local int tile[16];
    int lid = get_local_id(0), sum = 0;
    for (int start = 0; start < 64; start += 16) {
        tile[lid] = in[start + lid]; // data-race
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[15 - lid]; // data-race
    }
    out[get_global_id(0)] = sum;
}

kernel void all_write_one(global int *out) {
    local int winner;
    winner = get_local_id(0); // data-race
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = winner;
}

kernel void scan_in_place(global int *out, local int *scratch) {
    int lid = get_local_id(0);
    scratch[lid] = lid + 1;
    for (int step = 1; step < 16; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid >= step)
            scratch[lid] += scratch[lid - step]; // data-race
    }
    out[get_global_id(0)] = scratch[lid];
}

kernel void wrong_fence(global int *out, local int *scratch) {
    int lid = get_local_id(0);
    scratch[lid] = lid; // data-race
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = scratch[lid ^ 1]; // data-race
}

kernel void atomic_beside_plain(global int *out) {
    local int count;
    if (get_local_id(0) == 0)
        count = 0; // data-race
    atomic_inc(&count); // data-race
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = count;
}

kernel void overlapping_slots(global int *out) {
    local int tile[17];
    int lid = get_local_id(0);
    tile[lid] = lid; // data-race
    tile[lid + 1] = 0; // data-race
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[lid];
}
