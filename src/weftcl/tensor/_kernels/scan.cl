// Running totals along the middle axis of a dense (outer, length, inner) array.
//
// Each chunk is scanned alone, then the chunks' ends are, and so on. An element receives the totals
// before it from the innermost level outwards, just as its chunk's end did. So a sum of numbers
// that are not negative never falls, and a zero changes nothing. Only `in` can have an offset.
$preamble

$accumulator

// A task is one chunk of one outer index.
kernel void scan_chunks(VIEW(const Result, in), VIEW(Result, out), VIEW(Result, ends), long length,
                        long inner, long span, long chunks, long tasks) {
    const long column = get_global_id(0), task = get_global_id(1);
    if (column >= inner || task >= tasks) return;
    const long start = task % chunks * span, stop = min(start + span, length);
    const long base = task / chunks * length * inner + column;
    Accumulator total = in[in_offset + base + start * inner];
    out[base + start * inner] = total;
    for (long i = start + 1; i < stop; i++) {
        total = merge(total, in[in_offset + base + i * inner]);
        out[base + i * inner] = total;
    }
    ends[task * inner + column] = total;
}

// Each entry of `level` stands for `reach` elements.
kernel void carry(VIEW(const Result, level), VIEW(Result, out), long length, long inner, long span,
                  long reach, long count) {
    const long i = get_global_id(0);
    if (i >= count) return;
    const long row = i / inner, entry = row % length / reach;
    if (entry % span == 0) return;
    const long entries = (length + reach - 1) / reach;
    out[i] = merge(level[(row / length * entries + entry - 1) * inner + i % inner], out[i]);
}
