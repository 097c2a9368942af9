// A matrix product blocked by hand: each work-item keeps four rows of one float4 in registers.
__kernel void multiply(__global const float4 *a, __global const float4 *b, __global float4 *c,
                       const int depth, const int columns)
{
    int x = get_global_id(0), y = 4 * get_global_id(1);
    int a_width = depth / 4, b_width = columns / 4;
    float4 sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;
    for (int k = 0; k < depth; k += 4) {
        float4 a0 = a[y * a_width + k / 4], a1 = a[(y + 1) * a_width + k / 4];
        float4 a2 = a[(y + 2) * a_width + k / 4], a3 = a[(y + 3) * a_width + k / 4];
        float4 b0 = b[k * b_width + x], b1 = b[(k + 1) * b_width + x];
        float4 b2 = b[(k + 2) * b_width + x], b3 = b[(k + 3) * b_width + x];
        sum0 += a0.x * b0 + a0.y * b1 + a0.z * b2 + a0.w * b3;
        sum1 += a1.x * b0 + a1.y * b1 + a1.z * b2 + a1.w * b3;
        sum2 += a2.x * b0 + a2.y * b1 + a2.z * b2 + a2.w * b3;
        sum3 += a3.x * b0 + a3.y * b1 + a3.z * b2 + a3.w * b3;
    }
    c[y * b_width + x] = sum0;
    c[(y + 1) * b_width + x] = sum1;
    c[(y + 2) * b_width + x] = sum2;
    c[(y + 3) * b_width + x] = sum3;
}
