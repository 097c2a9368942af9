// A stable merge sort of rows of 64-bit keys, which carries each key's first position along.
// Only keys that come from the caller can have an offset.
#define RUN $run
#define MERGED $merged

// Each key finds its place in its run of RUN keys by counting those that go before it.
kernel void sort_runs(VIEW(const ulong, keys), VIEW(ulong, sorted), VIEW(long, order),
                      long length, long rows) {
    const long i = get_global_id(0), row = get_global_id(1) * length;
    if (i >= length || get_global_id(1) >= rows) return;
    keys += keys_offset;
    const long start = i & -RUN, stop = min(start + RUN, length);
    const ulong key = keys[row + i];
    long place = start;
    for (long other = start; other < stop; other++)
        place += other < i ? keys[row + other] <= key : keys[row + other] < key;
    sorted[row + place] = key;
    order[row + place] = i;
}

// Merges pairs of sorted runs of `width` keys. A work-item writes MERGED results, after a binary
// search for how many of the results before them come from the left run ("merge path").
kernel void merge_runs(VIEW(const ulong, keys), VIEW(const long, order), VIEW(ulong, merged),
                       VIEW(long, merged_order), long length, long rows, long width) {
    const long first = get_global_id(0) * MERGED, row = get_global_id(1) * length;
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
    for (long i = first; i < min(first + MERGED, stop); i++) {
        const ulong left_key = keys[row + min(left, middle - 1)];
        const ulong right_key = keys[row + min(right, stop - 1)];
        const int from_left = (right == stop) | ((left < middle) & (left_key <= right_key));
        merged[row + i] = from_left ? left_key : right_key;
        merged_order[row + i] = order[row + (from_left ? left : right)];
        left += from_left;
        right += !from_left;
    }
}

kernel void search(VIEW(const ulong, sorted), VIEW(const ulong, keys), VIEW(long, places),
                   long length, long count, long after_equals) {
    const long i = get_global_id(0);
    if (i >= count) return;
    sorted += sorted_offset;
    const ulong key = keys[keys_offset + i];
    long low = 0, high = length;
    while (low < high) {
        const long probe = (low + high) / 2;
        if (after_equals ? sorted[probe] <= key : sorted[probe] < key) low = probe + 1;
        else high = probe;
    }
    places[i] = low;
}
