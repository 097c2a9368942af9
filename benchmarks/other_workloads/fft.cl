// One radix-2 pass of a batch of Stockham FFTs. `span` is the length of the transforms so far.
float2 multiply(float2 a, float2 b)
{
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

__kernel void fft_pass(__global const float2 *in, __global float2 *out, const int span)
{
    int i = get_global_id(0), butterflies = get_global_size(0);
    int row = get_global_id(1) * 2 * butterflies;
    int k = i & (span - 1);

    float cosine, sine = sincos(-M_PI_F * k / span, &cosine);
    float2 even = in[row + i];
    float2 odd = multiply(in[row + i + butterflies], (float2)(cosine, sine));

    int j = row + 2 * i - k;
    out[j] = even + odd;
    out[j + span] = even - odd;
}
