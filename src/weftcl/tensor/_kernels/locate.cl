// From indices and masks to shifts: distances in elements, for a gather or a scatter.

kernel void locate(global const long *indices, long offset, long count, long size, long stride,
                   global long *shifts, global uchar *out_of_range) {
    const long i = get_global_id(0);
    if (i >= count) return;
    const long index = indices[offset + i];
    if (index < -size || index >= size) *out_of_range = 1;
    else shifts[i] = (index < 0 ? index + size : index) * stride;
}

// `totals` is the running count of a mask's true elements.
kernel void compact(global const long *totals, long count, global long *positions) {
    const long i = get_global_id(0);
    if (i >= count) return;
    if (totals[i] != (i > 0 ? totals[i - 1] : 0)) positions[totals[i] - 1] = i;
}

// Three rounds leave only the last of equal shifts. `claims` has a slot for each possible
// shift, but only those that occur are touched.
kernel void keep_last(global const long *shifts, long count, long lowest, long unit,
                      global int *claims, global long *kept, long phase) {
    const long i = get_global_id(0);
    if (i >= count) return;
    global int *claim = claims + (shifts[i] - lowest) / unit;
    if (phase == 0) atomic_xchg(claim, -1);
    else if (phase == 1) atomic_max(claim, (int)i);
    else kept[i] = *claim == i ? shifts[i] : LONG_MIN;
}
