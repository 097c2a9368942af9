// Philox4x64-10 (Salmon et al., "Parallel Random Numbers: As Easy as 1, 2, 3").
kernel void philox(VIEW(ulong, out), long first, ulong key0, ulong key1, long blocks,
                   long idle) {
    const long i = get_global_id(0);
    if (i >= (idle ? 0 : blocks)) return;
    ulong a = first + i, b = 0, c = 0, d = 0;
    for (int step = 0; step < 10; step++) {
        const ulong next_a = mul_hi(0xCA5A826395121157UL, c) ^ b ^ key0;
        const ulong next_c = mul_hi(0xD2E7470EE14C6C93UL, a) ^ d ^ key1;
        b = 0xCA5A826395121157UL * c;
        d = 0xD2E7470EE14C6C93UL * a;
        a = next_a;
        c = next_c;
        key0 += 0x9E3779B97F4A7C15UL;
        key1 += 0xBB67AE8584CAA73BUL;
    }
    out[4 * i] = a;
    out[4 * i + 1] = b;
    out[4 * i + 2] = c;
    out[4 * i + 3] = d;
}
