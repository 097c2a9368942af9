kernel void row_past_the_last(write_only image2d_t picture) {
    int i = get_global_id(0);
    write_imagef(picture, (int2)(i % 8, i / 8), (float4)(1)); // out-of-bounds
}

kernel void no_sampler_to_clamp(global float *out, read_only image2d_t picture) {
    int i = get_global_id(0);
    out[i] = read_imagef(picture, (int2)(i % 8 - 1, 0)).x; // out-of-bounds
}
