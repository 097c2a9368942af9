// Rounds of a toy cipher. Each byte of a word goes through a table that the group keeps local.
__kernel void substitute(__global uint *words, __global const uchar *box, const int rounds)
{
    __local uchar table[256];
    for (int n = get_local_id(0); n < 256; n += get_local_size(0))
        table[n] = box[n];
    barrier(CLK_LOCAL_MEM_FENCE);

    uint word = words[get_global_id(0)];
    for (int round = 0; round < rounds; round++) {
        word = table[word & 255] | table[word >> 8 & 255] << 8 | table[word >> 16 & 255] << 16
             | (uint)table[word >> 24] << 24;
        word = rotate(word, 11u) ^ round;
    }
    words[get_global_id(0)] = word;
}
