kernel void sum_without_atomics(global int *out, global const int *in) {
    out[0] += in[get_global_id(0)]; // data-race
}

kernel void stencil_in_place(global int *out) {
    int i = get_global_id(0);
    if (i > 0)
        out[i] = out[i - 1] + 1; // data-race
}

kernel void groups_overwrite(global int *out) {
    out[get_local_id(0)] = get_group_id(0); // data-race
}

kernel void barrier_between_groups(global int *out, global int *other) {
    int i = get_global_id(0);
    out[i] = i + 1; // data-race
    barrier(CLK_GLOBAL_MEM_FENCE);
    other[i] = out[63 - i]; // data-race
}

kernel void local_fence_only(global int *out, global int *other) {
    int i = get_global_id(0);
    out[i] = i + 1; // data-race
    barrier(CLK_LOCAL_MEM_FENCE);
    other[i] = out[i ^ 1]; // data-race
}
