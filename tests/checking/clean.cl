/* Right kernels that come close to a fault. Each leaves out[i] == i. */

kernel void pointers_past_the_ends(global int *out, global const int *in, int n) {
    global const int *end = in + n, *from_one = in - 1;
    int i = get_global_id(0);
    out[i] = i % 2 ? end[i - n] : from_one[i + 1];
}

kernel void guarded(global int *out, global const int *null, int zero) {
    int i = get_global_id(0);
    out[i] = (null ? null[i] : i) + (zero ? i / zero : 0);
}

kernel void unaligned_vload(global int *out, global const int *in) {
    int i = get_global_id(0);
    out[i] = i < 61 ? vload3(0, in + i).x : vload3(0, in + i - 2).z;
}

typedef struct { global const int *from; local int *tile; int *own; } Pointers;

kernel void pointers_in_a_struct(global int *out, global const int *in, local int *scratch) {
    int i = get_global_id(0), lid = get_local_id(0), own[2] = {0, 0};
    Pointers both[2] = {{in, scratch, own}, {in, scratch, own + 1}};
    Pointers *p = &both[i % 2];
    p->tile[lid] = p->from[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = (p->tile[lid ^ 1] ^ 1) + *p->own;
}

kernel void through_an_integer(global int *out) {
    int i = get_global_id(0);
    *(global int *)((size_t)out + 4 * i) = i;
}

kernel void all_write_the_same(global int *out, global int *other) {
    local int flag;
    flag = other[0] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = flag * get_global_id(0);
}

kernel void neighbouring_bytes_and_lanes(global int *out) {
    local uchar bytes[16];
    local int2 pairs[8];
    int lid = get_local_id(0);
    bytes[lid] = lid;
    if (lid % 2)
        pairs[lid / 2].y = get_group_id(0);
    else
        pairs[lid / 2].x = 16;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = pairs[7 - lid / 2].x * pairs[0].y + (bytes[lid ^ 3] ^ 3);
}

typedef struct { char tag; long value; float3 point; } Padded;

kernel void padding(global int *out) {
    local Padded items[16];
    local float3 points[16];
    int i = get_global_id(0), lid = get_local_id(0);
    items[lid].tag = 0, items[lid].value = i, items[lid].point = points[lid] = (float3)(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    Padded copy = items[lid ^ 1];
    out[i] = (copy.value ^ 1) + copy.tag + length(copy.point + points[15 - lid]);
}

kernel void barriers_that_all_reach(global int *out, global const int *in, local int *scratch) {
    int i = get_global_id(0), lid = get_local_id(0);
    if (i / 16 == 3) {
        out[i] = i;
        return;
    }
    scratch[lid] = i;
    for (int k = 0; k < in[i] / 16 + 1; k++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int theirs = scratch[15 - lid];
        barrier(CLK_LOCAL_MEM_FENCE);
        scratch[lid] = theirs ^ 15;
    }
    out[i] = scratch[lid];
}

kernel void global_exchange_in_a_group(global int *out, global int *other) {
    int i = get_global_id(0);
    other[i] = i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = other[i ^ 15] ^ 15;
}

kernel void copies_and_collectives(global int *out, global const int *in, local int *scratch) {
    event_t copy = async_work_group_copy(scratch, in + 16 * get_group_id(0), 16, 0);
    wait_group_events(1, &copy);
    int first = work_group_reduce_min(scratch[15 - get_local_id(0)]);
    float whole;
    fract(0.5f + work_group_scan_exclusive_add(1), &whole);
    out[get_global_id(0)] = first + (int)whole;
}

kernel void sub_group_exchange(global int *out, local int *scratch) {
    int lid = get_local_id(0);
    scratch[lid] = get_global_id(0);
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = scratch[lid ^ 1] ^ 1;
}

kernel void compare_and_swap_loop(global int *out, volatile global int *other) {
    int seen;
    do
        seen = *other;
    while (atomic_cmpxchg(other, seen, seen + 1) != seen);
    out[get_global_id(0)] = get_global_id(0);
}

global int one = 1;
constant int digits[] = {0, 1, 2, 3};

static int fetch(const int *anywhere, int index) {
    return anywhere[index];
}

kernel void generic_pointers(global int *out, global const int *in, local int *scratch) {
    int i = get_global_id(0), lid = get_local_id(0), own = i;
    scratch[lid] = i;
    const int *any = i % 3 == 0 ? (const int *)in + i : i % 3 == 1 ? (int *)scratch + lid : &own;
    out[i] = fetch(any, 0) * fetch(&one, 0) + digits[i % 4] - i % 4;
}

kernel void sampler_clamps(global int *out, read_only image2d_t picture) {
    const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    int i = get_global_id(0);
    out[i] = i + read_imagef(picture, border, (int2)(-1 - i, 99)).x;
}

typedef struct { int first[2]; int rest[1]; } Open;

kernel void rows_walked_as_one(global int *out, global const Open *in) {
    int i = get_global_id(0), grid[2][2] = {{0, 1}, {2, 3}};
    int *flat = &grid[0][0], *end = &grid[1][2];
    int small = i % 2 ? flat[i % 4] : end[i % 4 - 4];
    out[i] = i < 2 ? in->first[i] : i < 4 ? small : in->rest[i - 2];
}

void halve(int whole, int *low, int *high) { *low = whole & 7; *high = whole >> 3; }

kernel void set_late_or_in_part(global int *out) {
    int i = get_global_id(0), low, high, odd, shared, parts[4];
    int4 lanes, table[2];
    Padded item, copy;
    halve(i, &low, &high);
    if (i % 2)
        odd = i;
    if (get_sub_group_local_id() == 0)
        shared = 0;
    parts[i % 4] = item.value = low;
    copy = item;
    lanes.y = high;
    table[i % 2].zw = (int2)(8, 0);
    int whole = lanes.y * table[i % 2].z + (parts[i % 4] + copy.value) / 2;
    out[i] = (i % 2 ? odd : whole) + sub_group_broadcast(shared, 0);
}

kernel void buffers_used_as_allowed(global int *out, global int2 *sink, global int *fresh,
                                    global const int *shown) {
    int i = get_global_id(0);
    if (i < 32)
        sink[i][i % 2] = i;
    fresh[i] = i;
    out[i] = fresh[i] + shown[i];
}
