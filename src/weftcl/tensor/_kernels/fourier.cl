// One pass of Stockham's FFT along the middle axis of a dense (outer, length, inner) array: it
// merges RADIX transforms of length `done` into one. Only `in` can have an offset.
#define RADIX $radix

static inline $T times($T a, $T b) { return ($T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

// The inverse transform is the forward one with the real and imaginary parts exchanged.
kernel void pass(VIEW(const $T, in), VIEW(const $T, roots), VIEW($T, out), long count, long length,
                 long inner, long done, long is_inverse) {
    const long i = get_global_id(0), gap = length / RADIX;
    if (i >= count) return;
    const long row = i / inner, j = row % gap, k = j % done;
    const long base = row / gap * length * inner + i % inner;
    $T values[RADIX];
#pragma unroll
    for (int r = 0; r < RADIX; r++) {
        const $T value = in[in_offset + base + (j + r * gap) * inner];
        values[r] = is_inverse ? value.yx : value;
        if (r > 0) values[r] = times(values[r], roots[r * k * (gap / done)]);
    }
#pragma unroll
    for (int s = 0; s < RADIX; s++) {
        $T total = values[0];
#pragma unroll
        for (int r = 1; r < RADIX; r++) {
            const int turn = r * s % RADIX;
            const $T value = values[r];
            total += turn == 0               ? value
                     : 4 * turn == RADIX     ? ($T)(value.y, -value.x)
                     : 2 * turn == RADIX     ? -value
                     : 4 * turn == 3 * RADIX ? ($T)(-value.y, value.x)
                                             : times(value, roots[turn * gap]);
        }
        out[base + ((j - k) * RADIX + k + s * done) * inner] = is_inverse ? total.yx : total;
    }
}
