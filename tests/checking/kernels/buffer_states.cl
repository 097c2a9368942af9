kernel void adds_to_its_output(global int *sink) {
    sink[get_global_id(0)] += 1; // write-only-read
}

kernel void reads_back_its_own(global int *sink, global int *out) {
    int i = get_global_id(0);
    sink[i] = i;
    out[i] = sink[i]; // write-only-read
}

kernel void counts_in_its_output(global int *sink) {
    atomic_inc(sink); // write-only-read
}

kernel void reads_a_mapped_buffer(global int *out, global const int *mapped) {
    out[get_global_id(0)] = mapped[0]; // mapped-access
}

kernel void writes_a_mapped_buffer(global int *mapped) {
    mapped[get_global_id(0)] = 1; // mapped-access
}

kernel void writes_what_the_host_reads(global int *shown) {
    shown[get_global_id(0)] = 1; // mapped-access
}

kernel void accumulates_into_a_new_buffer(global int *fresh) {
    fresh[get_global_id(0)] += 1; // uninitialized-read
}

kernel void counter_never_cleared(global int *fresh) {
    atomic_inc(fresh); // uninitialized-read
}

kernel void reads_past_what_it_wrote(global int2 *fresh, global int *out) {
    int i = get_global_id(0);
    if (i < 32) {
        fresh[i].x = i;
        out[i] = fresh[i].x + fresh[i].y; // uninitialized-read
    }
}
