constant int primes[5] = {2, 3, 5, 7, 11};

kernel void constant_table(global int *out) {
    int i = get_global_id(0);
    out[i] = primes[i % 6]; // out-of-bounds
}

kernel void constant_argument(global int *out, constant int *small) {
    int i = get_global_id(0);
    out[i] = small[i]; // out-of-bounds
}

kernel void local_by_global_id(global int *out) {
    local int tile[16];
    int i = get_global_id(0);
    tile[get_local_id(0)] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[i]; // out-of-bounds
}

kernel void local_argument(global int *out, local int *scratch) {
    int lid = get_local_id(0);
    scratch[lid + 1] = lid; // out-of-bounds
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = scratch[1];
}

kernel void into_the_next_local(global int *out) {
    local int first[16], second[16];
    int lid = get_local_id(0);
    first[lid] = second[lid] = lid;
    barrier(CLK_LOCAL_MEM_FENCE);
    int far = first[lid + 16]; // out-of-bounds
    out[get_global_id(0)] = far + second[15 - lid];
}

kernel void long_async_copy(global int *out, global const int *in) {
    local int tile[16];
    event_t copy = async_work_group_copy(tile, in, 32, 0); // out-of-bounds
    wait_group_events(1, &copy);
    out[get_global_id(0)] = tile[0];
}

kernel void private_write(global int *out, global const int *in) {
    int i = get_global_id(0), counts[8] = {0};
    counts[in[i] % 9] = 1; // out-of-bounds
    out[i] = counts[i % 8];
}

kernel void private_loop(global int *out) {
    int i = get_global_id(0), window[4], sum = 0;
    for (int k = 0; k < 4; k++)
        window[k] = i + k;
    for (int k = 0; k <= 4; k++)
        sum += window[k]; // out-of-bounds
    out[i] = sum;
}
