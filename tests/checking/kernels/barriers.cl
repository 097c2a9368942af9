kernel void under_a_condition(global int *out) {
    if (get_local_id(0) < 8)
        barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence
    out[get_global_id(0)] = 1;
}

kernel void after_a_return(global int *out) {
    int i = get_global_id(0);
    if (i >= 60)
        return;
    barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence
    out[i] = 1;
}

kernel void uneven_loop(global int *out) {
    for (int k = get_local_id(0); k < 20; k += 16)
        barrier(CLK_GLOBAL_MEM_FENCE); // barrier-divergence
    out[get_global_id(0)] = 1;
}

kernel void one_on_each_side(global int *out, global const int *in) {
    int i = get_global_id(0);
    if (in[i] % 2) {
        barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence
        out[i] = 1;
    } else {
        out[i] = 2;
        barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence
    }
}
