kernel void off_by_one(global int *out, int n) {
    int i = get_global_id(0);
    if (i < n)
        out[i + 1] = i; // out-of-bounds
}

kernel void before_the_start(global int *out, global const int *in) {
    int i = get_global_id(0);
    int left = in[i - 1]; // out-of-bounds
    out[i] = left + in[i];
}

kernel void index_from_data(global int *out, global const int *in) {
    int i = get_global_id(0);
    atomic_inc(&out[2 * in[i]]); // out-of-bounds
}

kernel void vector_over_the_end(global int *out, global const int *in) {
    int i = get_global_id(0);
    int4 four = vload4(0, in + i); // out-of-bounds
    out[i] = four.x + four.y + four.z + four.w;
}

static void put(global int *to, int value) {
    *to = value; // out-of-bounds
}

kernel void in_a_helper(global int *out, int n) {
    put(out + n + get_global_id(0), 1);
}

kernel void walking_pointer(global int *out, global const int *in, int n) {
    int sum = 0;
    for (global const int *p = in; p <= in + n; p++)
        sum += *p; // out-of-bounds
    out[get_global_id(0)] = sum;
}

kernel void either_buffer(global int *out, global const int *in, global const int *small) {
    int i = get_global_id(0);
    global const int *from = i % 2 ? in : small;
    out[i] = from[i]; // out-of-bounds
}

typedef struct { int key, values[7]; } Entry;

kernel void struct_copy(global Entry *out, global const Entry *in) {
    size_t i = get_global_id(0);
    if (i < 8)
        out[i + 1] = in[i]; // out-of-bounds
}

kernel void four_gigabytes_on(global int *out) {
    out[get_global_id(0) + (1L << 30)] = 1; // out-of-bounds
}

kernel void pointer_from_a_table(global int *out, global int *small) {
    int i = get_global_id(0);
    global int *table[2] = {out, small};
    if (i == 63)
        table[i % 2][i] = 1; // out-of-bounds
}
