// A stable merge sort of dense rows, and a search. With INDEXED, the result is each element's first
// position. A work-group sorts a tile in local memory, and later makes one tile of each merge.
// Only arrays that come from the caller can have an offset.
#define INDEXED $indexed
#define RUN $run  // elements of a work-item: an odd number, which avoids bank conflicts
#define TILE ($group * RUN)

typedef $T T;

// NaN comes last.
static inline int before(T a, T b) { return !(b <= a) & (a == a); }

// How many of the first `count` results of a merge come from its left run ("merge path").
#define DEFINE_SPLIT(name, Index, space)                                                    \
    static inline Index name(space const T *left, Index lefts, Index rights, Index count) { \
        Index low = max((Index)0, count - rights), high = min(count, lefts);                \
        while (low < high) {                                                                \
            const Index probe = (low + high) / 2;                                           \
            if (before(left[lefts + count - probe - 1], left[probe])) high = probe;         \
            else low = probe + 1;                                                           \
        }                                                                                   \
        return low;                                                                         \
    }
DEFINE_SPLIT(split_tile, int, local)
DEFINE_SPLIT(split_runs, long, global)

// Merges [start, middle) and [middle, stop) in place. A work-item makes RUN results from `first`.
static inline void merge(local T *keys, local int *origins, int start, int middle, int stop,
                         int first) {
    barrier(CLK_LOCAL_MEM_FENCE);
    T own[RUN];
    int own_origins[RUN];
    const int count = min(first, stop) - start;
    int left = start + split_tile(keys + start, middle - start, stop - middle, count);
    int right = middle + count - (left - start);
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        const T a = keys[min(left, stop - 1)], b = keys[min(right, stop - 1)];
        const int from_right = (left >= middle) | ((right < stop) & before(b, a));
        own[i] = from_right ? b : a;
        if (INDEXED) own_origins[i] = origins[min(from_right ? right : left, stop - 1)];
        left += !from_right;
        right += from_right;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        keys[first + i] = own[i];
        if (INDEXED) origins[first + i] = own_origins[i];
    }
}

// Each element of a short row finds its place by counting those that go before it.
kernel void sort_short(VIEW(const T, in), VIEW(T, out), VIEW(long, order), long length, long rows) {
    const long i = get_global_id(0), row = get_global_id(1) * length;
    if (i >= length || get_global_id(1) >= rows) return;
    in += in_offset + row;
    long place = row;
    for (long other = 0; other < length; other++)
        place += other < i ? !before(in[i], in[other]) : before(in[other], in[i]);
    out[place] = in[i];
    if (INDEXED) order[place] = i;
}

// A smaller work-group takes a row that is shorter than a tile.
kernel void sort_tiles(VIEW(const T, in), VIEW(T, out), VIEW(long, order), long length,
                       long tiles) {
    local T keys[TILE];
    local int origins[INDEXED ? TILE : 1];
    const int item = get_local_id(0), items = get_local_size(0), first = item * RUN;
    const long tile = get_group_id(0) % tiles * TILE;
    const long base = get_group_id(0) / tiles * length + tile;
    const int size = min((long)TILE, length - tile);
    for (int i = item; i < size; i += items) keys[i] = in[in_offset + base + i];
    barrier(CLK_LOCAL_MEM_FENCE);

    T own[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++) own[i] = keys[min(first + i, size - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        int place = first;
#pragma unroll
        for (int other = 0; other < RUN; other++)
            place += other < i ? !before(own[i], own[other])
                               : (first + other < size) & before(own[other], own[i]);
        if (first + i >= size) continue;
        keys[place] = own[i];
        if (INDEXED) origins[place] = first + i;
    }

    for (int team = 1; team * RUN < size; team *= 2) {
        const int start = min((item & -(2 * team)) * RUN, size);
        const int middle = min(start + team * RUN, size);
        merge(keys, origins, start, middle, min(middle + team * RUN, size), first);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < size; i += items) {
        out[base + i] = keys[i];
        if (INDEXED) order[base + i] = tile + origins[i];
    }
}

// Merges pairs of sorted runs of `team` tiles.
kernel void merge_runs(VIEW(const T, in), VIEW(const long, in_order), VIEW(T, out),
                       VIEW(long, order), long length, long tiles, long team) {
    local T keys[TILE];
    local int origins[INDEXED ? TILE : 1];
    local long splits[2];
    const int item = get_local_id(0), items = get_local_size(0);
    const long tile = get_group_id(0) % tiles, row = get_group_id(0) / tiles * length;
    const long start = (tile & -(2 * team)) * TILE, done = tile * TILE - start;
    const long lefts = min(team * TILE, length - start);
    const long rights = min(team * TILE, length - start - lefts);
    const int size = min((long)TILE, length - tile * TILE);
    for (int end = item; end < 2; end += items)
        splits[end] = split_runs(in + row + start, lefts, rights, done + end * size);
    barrier(CLK_LOCAL_MEM_FENCE);

    const int middle = splits[1] - splits[0];
    const long left = row + start + splits[0];
    const long right = row + start + lefts + done - splits[0] - middle;
#pragma unroll
    for (int step = 0; step < RUN; step++) {
        const int i = min(step * items + item, size - 1);
        keys[step * items + item] = in[(i < middle ? left : right) + i];
        if (INDEXED) origins[step * items + item] = i;
    }
    merge(keys, origins, 0, middle, size, item * RUN);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < size; i += items) {
        out[row + start + done + i] = keys[i];
        if (!INDEXED) continue;
        const int origin = origins[i];
        order[row + start + done + i] = in_order[(origin < middle ? left : right) + origin];
    }
}

kernel void search(VIEW(const T, sorted), VIEW(const T, keys), VIEW(long, places), long length,
                   long count, long after_equals) {
    const long i = get_global_id(0);
    if (i >= count) return;
    sorted += sorted_offset;
    const T key = keys[keys_offset + i];
    long low = 0, high = length;
    while (low < high) {
        const long probe = (low + high) / 2;
        const T other = sorted[probe];
        if (after_equals ? !before(key, other) : before(other, key)) low = probe + 1;
        else high = probe;
    }
    places[i] = low;
}
