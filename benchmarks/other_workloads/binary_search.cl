// The place of each query among sorted keys, or -1.
__kernel void find(__global const uint *keys, const int key_count, __global const uint *queries,
                   __global int *places, const int query_count)
{
    int q = get_global_id(0);
    if (q >= query_count)
        return;

    uint wanted = queries[q];
    int low = 0, high = key_count - 1, place = -1;
    while (low <= high) {
        int middle = low + (high - low) / 2;
        uint key = keys[middle];
        if (key == wanted) {
            place = middle;
            break;
        }
        if (key < wanted)
            low = middle + 1;
        else
            high = middle - 1;
    }
    places[q] = place;
}
