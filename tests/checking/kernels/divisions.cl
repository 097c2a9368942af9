kernel void by_argument(global int *out, int zero) {
    int i = get_global_id(0);
    out[i] = i / zero; // division-by-zero
}

kernel void remainder_by_data(global uint *out, global const uint *in) {
    int i = get_global_id(0);
    out[i] = 100 % in[i]; // division-by-zero
}

kernel void in_one_lane(global int *out) {
    int i = get_global_id(0);
    int2 quotients = (int2)(60) / (int2)(1, i - 7); // division-by-zero
    out[i] = quotients.x + quotients.y;
}

kernel void long_in_a_loop(global int *out, int n) {
    long sum = 0;
    for (long k = n; k >= 0; k--)
        sum += (1L << 40) / k; // division-by-zero
    out[get_global_id(0)] = sum;
}
