$preamble

kernel void each($parameters) {
    const long x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (!($inside)) return;
    $setup
    $positions
    $code
}
