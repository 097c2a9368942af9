// A matrix product with two levels of tiles: 128 x 128 for a group, and 8 x 8 sums for a work-item.
#define SIDE 128
#define DEPTH 16
#define ITEMS 16
#define OWN (SIDE / ITEMS)
#define EACH(n) _Pragma("unroll") for (int n = 0; n < OWN; n++)

__kernel void multiply(__global const float *a, __global const float *b, __global float *c,
                       const int size)
{
    __local float a_tile[SIDE][DEPTH], b_tile[DEPTH][SIDE];
    int x = get_local_id(0), y = get_local_id(1);
    int left = SIDE * get_group_id(0), top = SIDE * get_group_id(1);
    volatile int item = y * ITEMS + x; // On some GPUs this saves registers.
    float sums[OWN][OWN] = {0};
    for (int start = 0; start < size; start += DEPTH) {
        for (int part = 0; part < SIDE * DEPTH; part += ITEMS * ITEMS) {
            uint n = part + item;
            a_tile[n / DEPTH][n % DEPTH] = a[(top + n / DEPTH) * size + start + n % DEPTH];
            b_tile[n / SIDE][n % SIDE] = b[(start + n / SIDE) * size + left + n % SIDE];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < DEPTH; k++)
            EACH(row) EACH(column)
                sums[row][column] += a_tile[y + row * ITEMS][k] * b_tile[k][x + column * ITEMS];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    EACH(row) EACH(column)
        c[(top + y + row * ITEMS) * size + left + x + column * ITEMS] = sums[row][column];
}
