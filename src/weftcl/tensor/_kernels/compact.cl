// The positions of a dense mask's true elements. A work-group takes a chunk of `span` elements.
// The arrays that these kernels write are new, so their offsets are 0.
#define GROUP $group
#define RUN $run

// Leaves the sum of all the work-items' numbers up to each one's own in `sums`.
static inline void scan(local long *sums, long own) {
    const int item = get_local_id(0);
    for (int reach = 1; reach < 2 * GROUP; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[item] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item >= reach) own += sums[item - reach];
    }
}

kernel void count_true(VIEW(const uchar, mask), VIEW(long, counts), long size, long span) {
    local long sums[GROUP];
    const long start = get_group_id(0) * span, stop = min(start + span, size);
    long count = 0;
    for (long i = start + get_local_id(0); i < stop; i += GROUP)
        count += mask[mask_offset + i] != 0;
    scan(sums, count);
    if (get_local_id(0) == 0) counts[get_group_id(0)] = sums[GROUP - 1];
}

kernel void compact(VIEW(const uchar, mask), VIEW(const long, counts), VIEW(long, positions),
                    long size, long span, long step) {
    local long sums[GROUP];
    const int item = get_local_id(0);
    const long start = get_group_id(0) * span, stop = min(start + span, size);
    long done = 0;
    for (long chunk = item; chunk < get_group_id(0); chunk += GROUP) done += counts[chunk];
    scan(sums, done);
    done = sums[GROUP - 1];
    for (long tile = start; tile < stop; tile += GROUP * RUN) {
        const long first = tile + item * RUN;
        uint bits = 0;
        for (int i = 0; i < RUN; i++)
            bits |= (first + i < stop && mask[mask_offset + first + i]) << i;
        scan(sums, popcount(bits));
        long place = done + sums[item] - popcount(bits);
        for (int i = 0; i < RUN; i++)
            if (bits >> i & 1) positions[place++] = (first + i) * step;
        done += sums[GROUP - 1];
    }
}
