// Scatter-add without atomics, and so in NumPy's order. `order` is new, and sorts the shifts.
kernel void add_runs(VIEW(const long, shifts), VIEW(const long, order), VIEW(const $T, values),
                     VIEW($T, target), long count) {
    long i = get_global_id(0);
    if (i >= count) return;
    shifts += shifts_offset;
    const long shift = shifts[order[i]];
    if (i > 0 && shifts[order[i - 1]] == shift) return;
    $T total = target[target_offset + shift];
    for (; i < count && shifts[order[i]] == shift; i++) total += values[values_offset + order[i]];
    target[target_offset + shift] = total;
}
