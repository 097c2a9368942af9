// Running totals along the middle axis of a dense (outer, length, inner) array, in chunks of
// `span`. A task is one chunk of one outer index.
$preamble

$accumulator

kernel void sum_chunks(global const Result *in, long offset, global Result *totals, long length,
                       long inner, long span, long chunks, long tasks) {
    const long column = get_global_id(0), task = get_global_id(1);
    if (column >= inner || task >= tasks) return;
    const long start = task % chunks * span, stop = min(start + span, length);
    const long base = task / chunks * length * inner + column;
    Accumulator total = identity();
    for (long i = start; i < stop; i++) total = merge(total, in[offset + base + i * inner]);
    totals[task * inner + column] = total;
}

// `before` holds the running totals of the chunks.
kernel void scan_chunks(global const Result *in, long offset, global const Result *before,
                        global Result *out, long length, long inner, long span, long chunks,
                        long tasks) {
    const long column = get_global_id(0), task = get_global_id(1);
    if (column >= inner || task >= tasks) return;
    const long start = task % chunks * span, stop = min(start + span, length);
    const long base = task / chunks * length * inner + column;
    Accumulator total = identity();
    if (start > 0) total = before[(task - 1) * inner + column];
    for (long i = start; i < stop; i++) {
        total = merge(total, in[offset + base + i * inner]);
        out[base + i * inner] = total;
    }
}
