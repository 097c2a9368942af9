// From indices to shifts: distances in elements, for a gather or a scatter.
// The arrays that these kernels write are new, so their offsets are 0.

kernel void locate(VIEW(const long, indices), VIEW(long, shifts), VIEW(long, outlier), long count,
                   long lowest, long size, long stride) {
    const long i = get_global_id(0);
    if (i >= count) return;
    const long index = indices[indices_offset + i];
    if (index >= lowest && index < size) {
        shifts[i] = (index < 0 ? index + size : index) * stride;
    } else {
        outlier[0] = 1;
        outlier[1] = index;
    }
}

// Three rounds leave only the last of equal shifts. `claims` has a slot for each possible
// shift, but only those that occur are touched.
kernel void keep_last(VIEW(const long, shifts), VIEW(int, claims), VIEW(long, kept), long count,
                      long lowest, long unit, long phase) {
    shifts += shifts_offset;
    const long i = get_global_id(0);
    if (i >= count) return;
    global int *claim = claims + (shifts[i] - lowest) / unit;
    if (phase == 0) atomic_xchg(claim, -1);
    else if (phase == 1) atomic_max(claim, (int)i);
    else kept[i] = *claim == i ? shifts[i] : LONG_MIN;
}

kernel void count_each(VIEW(const long, indices), VIEW(int, counts), long count) {
    const long i = get_global_id(0);
    if (i < count) atomic_inc(counts + indices[indices_offset + i]);
}
