kernel void read_null(global int *out, global const int *null) {
    int i = get_global_id(0);
    out[i] = null[i]; // null-access
}

kernel void write_null(global int *null) {
    null[get_global_id(0)] = 1; // null-access
}

kernel void null_for_some(global int *out) {
    int i = get_global_id(0);
    global int *to = i < 60 ? out + i : 0;
    *to = i; // null-access
}

kernel void never_set(global int *out) {
    global int *to;
    *to = out[0]; // null-access
}

kernel void misaligned_int(global int *out, global const char *in) {
    int i = get_global_id(0);
    out[i] = *(global const int *)(in + i); // misaligned-access
}

kernel void misaligned_vector(global int *out) {
    if (get_global_id(0) == 0)
        *(global int4 *)(out + 1) = (int4)(7); // misaligned-access
}

kernel void misaligned_local(global int *out, local char *scratch, int n) {
    if (get_local_id(0) == 0)
        *(local int *)(scratch + n / 32) = 1; // misaligned-access
}

kernel void write_to_input(global int *in) {
    in[get_global_id(0)] = 0; // read-only-write
}

kernel void atomic_on_input(global int *in) {
    atomic_add(in, 1); // read-only-write
}

kernel void const_cast_away(global const int *in) {
    vstore2((int2)(1), get_global_id(0) / 2, (global int *)in); // read-only-write
}
