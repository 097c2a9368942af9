// A linear transform of each 8 x 8 block of an image. A flat group of 64 lays itself out as a block.
__kernel void transform(__global const float *image, __global const float *basis,
                        __global float *out, const int width)
{
    __local float block[64];
    int me = get_local_id(0), row = me / 8, column = me % 8;
    int at = (get_group_id(1) * 8 + row) * width + get_group_id(0) * 8 + column;
    block[me] = image[at];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0;
    for (int k = 0; k < 8; k++)
        sum += basis[row * 8 + k] * block[k * 8 + column];
    out[at] = sum;
}
