// A stable merge sort of rows of 64-bit keys, which carries each key's first position along.
#define RUN $run

// Each key finds its place in its run of RUN keys by counting those that go before it.
kernel void sort_runs(global const ulong *keys, global ulong *sorted, global long *order,
                      long length, long rows) {
    const long i = get_global_id(0), row = get_global_id(1) * length;
    if (i >= length || get_global_id(1) >= rows) return;
    const long start = i & -RUN, stop = min(start + RUN, length);
    const ulong key = keys[row + i];
    long place = start;
    for (long other = start; other < stop; other++)
        place += other < i ? keys[row + other] <= key : keys[row + other] < key;
    sorted[row + place] = key;
    order[row + place] = i;
}

// Merges pairs of sorted runs of `width` keys. A work-item writes RUN results, after a binary
// search for how many of the results before them come from the left run ("merge path").
kernel void merge_runs(global const ulong *keys, global const long *order, global ulong *merged,
                       global long *merged_order, long length, long rows, long width) {
    const long first = get_global_id(0) * RUN, row = get_global_id(1) * length;
    if (first >= length || get_global_id(1) >= rows) return;
    const long start = first & -(2 * width);
    const long middle = min(start + width, length), stop = min(middle + width, length);
    long left = max(start, first + middle - stop), limit = min(first, middle);
    while (left < limit) {
        const long probe = (left + limit) / 2;
        if (keys[row + probe] <= keys[row + middle + first - probe - 1]) left = probe + 1;
        else limit = probe;
    }
    long right = middle + first - left;
    for (long i = first; i < min(first + RUN, stop); i++) {
        const ulong left_key = keys[row + min(left, middle - 1)];
        const ulong right_key = keys[row + min(right, stop - 1)];
        const int from_left = (right == stop) | ((left < middle) & (left_key <= right_key));
        merged[row + i] = from_left ? left_key : right_key;
        merged_order[row + i] = order[row + (from_left ? left : right)];
        left += from_left;
        right += !from_left;
    }
}

kernel void search(global const ulong *sorted, long length, global const ulong *keys, long count,
                   long after_equals, global long *places) {
    const long i = get_global_id(0);
    if (i >= count) return;
    const ulong key = keys[i];
    long low = 0, high = length;
    while (low < high) {
        const long probe = (low + high) / 2;
        if (after_equals ? sorted[probe] <= key : sorted[probe] < key) low = probe + 1;
        else high = probe;
    }
    places[i] = low;
}
