// Reduce an expression. x and y run over the result; r and s over what is reduced, r fastest.
// That range is cut into chunks of r_span by s_span. With more than one chunk, each leaves a
// partial result, for a second pass to merge.
$preamble

$accumulator

#define LANES $lanes
#define ROWS $rows  // at most
#define NESTED $nested  // whether s is needed: one loop compiles in half the time of two

typedef struct {
    long r_start, r_stop, s_start, s_stop;
} Range;

static inline Range range_of(long chunk, long r_chunks, long r_span, long r_size, long s_span,
                             long s_size) {
    const long r = (NESTED ? chunk % r_chunks : chunk) * r_span;
    const long s = NESTED ? chunk / r_chunks * s_span : 0;
    const Range range = {r, min(r + r_span, r_size), s, NESTED ? min(s + s_span, s_size) : 1};
    return range;
}

#if $keeps_struct
typedef Accumulator Output;
#define OUTPUT(total) (total)
#else
typedef Result Output;
#define OUTPUT(total) finish(total, divisor)
#endif

// The output is new, so its offset is 0.
#define PARAMETERS                                                                            \
    $pointers VIEW(Output, out), $scalars Result divisor, $geometry, long chunks, long r_chunks, \
    long r_span, long s_span, long idle

#if !$by_row
// A work-item for each result: for short ranges, and where neighbouring results read neighbours.
kernel void reduce(PARAMETERS) {
    const long x = get_global_id(0), y = get_global_id(1), chunk = get_global_id(2);
    if (x >= (idle ? 0 : x_size) || y >= y_size) return;
    $y_setup
    const Range range = range_of(chunk, r_chunks, r_span, r_size, s_span, s_size);
    Accumulator total = identity();
    for (long s = range.s_start; s < range.s_stop; s++) {
        $s_setup
        for (long r = range.r_start; r < range.r_stop; r++) {
            $code
            total = include(total, $value, s * r_size + r);
        }
    }
    out[(chunk * y_size + y) * x_size + x] = OUTPUT(total);
}
#else
// A row of LANES work-items for each result, which read neighbours along r.
kernel void reduce(PARAMETERS) {
    local Accumulator totals[ROWS][LANES];
    const int lane = get_local_id(0), row = get_local_id(1);
    // A task is one chunk of one result. Dividing 32 bits is several times faster.
    const uint outputs = y_size * x_size, tasks = idle ? 0 : outputs * chunks;
    const uint task = min((uint)get_global_id(1), tasks - 1), output = task / (uint)chunks;
    const long chunk = task - output * chunks, y = output / (uint)x_size, x = output - y * x_size;
    $y_setup
    const Range range = range_of(chunk, r_chunks, r_span, r_size, s_span, s_size);
    const long r_stop = get_global_id(1) < tasks ? range.r_stop : 0;
    Accumulator total = identity();
    for (long s = range.s_start; s < range.s_stop; s++) {
        $s_setup
        long first = range.r_start;
        for (; first + LANES <= r_stop; first += LANES) {
            const long r = first + lane;
            $code
            total = include(total, $value, s * r_size + r);
        }
        // The rest is apart, so that the loop needs no mask.
        if (lane < (int)max(r_stop - first, 0L)) {
            const long r = first + lane;
            $code
            total = include(total, $value, s * r_size + r);
        }
    }
    totals[row][lane] = total;
#if $merges_by_tree
    for (int reach = LANES / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < reach) totals[row][lane] = merge(totals[row][lane], totals[row][lane + reach]);
    }
    if (lane == 0 && get_global_id(1) < tasks)
        out[chunk * outputs + output] = OUTPUT(totals[row][0]);
#else
    // Each lane of the first row merges one row, so a CPU merges all the rows in one vector.
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint own = get_global_id(1) + lane;
    if (row == 0 && lane < get_local_size(1) && own < tasks) {
        Accumulator whole = totals[lane][0];
        for (int other = 1; other < LANES; other++) whole = merge(whole, totals[lane][other]);
        out[chunks == 1 ? own : own % (uint)chunks * outputs + own / (uint)chunks] = OUTPUT(whole);
    }
#endif
}
#endif
