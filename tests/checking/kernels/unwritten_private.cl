kernel void sum_not_cleared(global int *out, global const int *in) {
    float sum;
    for (int k = 0; k < 4; k++)
        sum += in[k]; // uninitialized-read
    out[get_global_id(0)] = sum;
}

kernel void set_on_one_path(global int *out) {
    int i = get_global_id(0), sign;
    if (i % 2)
        sign = 1;
    out[i] = sign; // uninitialized-read
}

kernel void stale_from_the_last_turn(global int *out, int n) {
    for (int k = 0; k < n; k++) {
        int last;
        if (k == 0)
            last = 1;
        out[get_global_id(0)] += last; // uninitialized-read
    }
}

kernel void histogram_not_cleared(global int *out, global const int *in) {
    int i = get_global_id(0), counts[8];
    counts[in[i] % 8]++; // uninitialized-read
    out[i] = counts[in[i] % 8];
}

typedef struct { int near, far; } Range;

kernel void field_not_set(global int *out) {
    Range range;
    range.near = 1;
    out[get_global_id(0)] = range.far - range.near; // uninitialized-read
}
