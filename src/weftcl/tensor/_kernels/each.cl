$preamble

kernel void each($parameters, long idle) {
    const long x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    const long width = idle ? 0 : x_size;
    if (!($inside)) return;
    $setup
    $positions
    $code
}
