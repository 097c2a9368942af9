// A float16 is held as its bits, and computed on as a float.

static inline float from_half(ushort bits) { return vload_half(0, (const half *)&bits); }

static inline ushort float_to_half(float value) {
    ushort bits;
    vstore_half_rte(value, 0, (half *)&bits);
    return bits;
}

#ifdef cl_khr_fp64
static inline ushort double_to_half(double value) {
    ushort bits;
    vstore_half_rte(value, 0, (half *)&bits);
    return bits;
}
#endif
