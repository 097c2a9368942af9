// Merge the partial results of a reduction. Both arrays are new, so their offsets are 0.
$preamble

$accumulator

kernel void combine(VIEW(const Accumulator, partials), VIEW(Result, result), Result divisor,
                    long outputs, long chunks, long idle) {
    const long output = get_global_id(0);
    if (output >= (idle ? 0 : outputs)) return;
    Accumulator total = partials[output];
    for (long chunk = 1; chunk < chunks; chunk++)
        total = merge(total, partials[chunk * outputs + output]);
    result[output] = finish(total, divisor);
}
