kernel void into_the_next_row(global int *out) {
    local int tile[5][4];
    int lid = get_local_id(0);
    tile[lid / 4][lid % 4 + 1] = lid; // out-of-bounds
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[0][1];
}

kernel void into_the_row_before(global int *out) {
    int i = get_global_id(0), grid[2][2] = {{1, 2}, {3, 4}};
    out[i] = grid[1][i % 2 - 1]; // out-of-bounds
}

typedef struct { int counts[3]; int total; } Tally;

kernel void into_the_next_field(global Tally *out) {
    int i = get_global_id(0);
    if (i < 16)
        out[i].counts[i % 4] = i; // out-of-bounds
}

kernel void atomic_into_the_next_field(global Tally *out, int zero) {
    atomic_inc(&out->counts[3 + zero]); // out-of-bounds
}
