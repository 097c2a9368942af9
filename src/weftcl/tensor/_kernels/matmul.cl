// Batched matrix products. Both operands are first packed into zero-padded panels, laid out as
// [batch][panel][k][lane], so that the inner loop reads in order and needs no bounds.
#define ROWS $rows    // of a work-item's tile, which stays in registers
#define WIDTH $width  // of a vector; a tile is two vectors wide
#define SIDE $side    // a work-group has SIDE x SIDE work-items, and one panel of each operand
#define EACH_ROW(X) $each_row

typedef $T$width Vector;

// Panels and results are new, so their offsets are 0.
kernel void pack(VIEW(const $T, in), VIEW($T, out), long batch_stride, long lane_stride,
                 long k_stride, long size, long depth, long lanes, long panels) {
    const long lane = get_global_id(0), first = get_global_id(1) * $run, panel = get_global_id(2);
    if (lane >= lanes || first >= depth) return;
    const uint batch = (uint)panel / (uint)panels;
    const long index = (panel - batch * panels) * lanes + lane, stop = min(first + $run, depth);
    in += in_offset + batch * batch_stride;
    out += panel * depth * lanes + lane;
    if (index >= size) {
        for (long k = first; k < stop; k++) out[k * lanes] = 0;
    } else if (lane_stride == 1) {
        for (long k = first; k < stop; k++) out[k * lanes] = in[index + k * k_stride];
    } else {
        for (long k = first; k < stop; k++) out[k * lanes] = in[index * lane_stride + k * k_stride];
    }
}

// With few tiles, the depth is split into parts of `span`, each with a result of its own.
kernel void multiply(VIEW(const $T, left), VIEW(const Vector, right), VIEW($T, out), long m,
                     long n, long depth, long batches, long span) {
    const long batch = get_global_id(2) % batches, start = get_global_id(2) / batches * span;
    const long steps = min(span, depth - start);
    const long row = get_global_id(0) * ROWS, column = get_global_id(1) * 2 * WIDTH;
    if (row >= m || column >= n) return;
    const long left_panel = batch * (get_global_size(0) / SIDE) + get_global_id(0) / SIDE;
    const long right_panel = batch * (get_global_size(1) / SIDE) + get_global_id(1) / SIDE;
    left += ((left_panel * depth + start) * SIDE + get_global_id(0) % SIDE) * ROWS;
    right += ((right_panel * depth + start) * SIDE + get_global_id(1) % SIDE) * 2;

#define DECLARE(i) Vector low##i = 0, high##i = 0;
#define ACCUMULATE(i) low##i += left[i] * low; high##i += left[i] * high;
#define COLLECT(i) vstore$width(low##i, 0, tile[i]); vstore$width(high##i, 1, tile[i]);
    EACH_ROW(DECLARE)
    for (long k = 0; k < steps; k++, left += SIDE * ROWS, right += SIDE * 2) {
        const Vector low = right[0], high = right[1];
        EACH_ROW(ACCUMULATE)
    }
    $T tile[ROWS][2 * WIDTH];
    EACH_ROW(COLLECT)

    out += (get_global_id(2) * m + row) * n + column;
    for (long i = 0; i < min((long)ROWS, m - row); i++, out += n) {
        if (column + 2 * WIDTH <= n) {
            vstore$width(vload$width(0, tile[i]), 0, out);
            vstore$width(vload$width(1, tile[i]), 1, out);
        } else {
            for (long j = 0; j < n - column; j++) out[j] = tile[i][j];
        }
    }
}
