/* The slow paths of sin, cos and tan: Payne and Hanek's reduction. For double only. */

/* x = quarter_turns * pi / 2 + rest, up to whole turns. */
typedef struct {
    uint quarter_turns;
    double rest;
} angle;

HELPER ulong two_over_pi_from_bit(uint position) {
    uint index = position / 64, shift = position % 64;
    return TWO_OVER_PI_WORDS[index] << shift | TWO_OVER_PI_WORDS[index + 1] >> 1 >> (63 - shift);
}

/* For x >= 2^-10. Earlier bits of 2 / pi than those used add only whole turns. No double is within
 * 2^-62 quarter turns of a multiple, so 126 bits of fraction always leave enough. */
HELPER angle reduce_huge_angle(double x) {
    ulong significand = significand_of(x);
    uint position = exponent_of(x) - FRACTION_BITS + 62;
    uint128 turns = (uint128)(significand * two_over_pi_from_bit(position)) << 64;
    turns += (uint128)significand * two_over_pi_from_bit(position + 64);
    turns += (uint128)significand * two_over_pi_from_bit(position + 128) >> 64;

    /* The signed fraction of a quarter turn, in three pieces that convert exactly. */
    uint128 fraction = turns << 2;
    ulong mask = (1UL << 43) - 1;
    extended rest = exact_sum(
        ((long)(fraction >> 64) >> 22) * 0x1p-42, (long)((ulong)(fraction >> 43) & mask) * 0x1p-85);
    rest.low += (long)((ulong)fraction & mask) * 0x1p-128;

    extended radians = exact_product(rest.high, PI / 2);
    radians.low += mad(rest.high, PI_REST_HIGH / 2, rest.low * (PI / 2));
    return (angle){(turns >> 126) + (fraction >> 127), radians.high + radians.low};
}

SLOW_PATH double __weft_math_huge_sin(double x, uint quarter_turns) {
    /* A float that is this small, as in the hashes of shaders, needs only double's usual way. */
    if (x <= REDUCTION_LIMIT) {
        double offset = 0.5 * quarter_turns, shifted = mad(x, INVERSE_PI, offset) + SHIFTER;
        double result = reduced_sin(minus_half_turns(x, shifted - SHIFTER - offset));
        return flip_sign(result, sign_of_parity(shifted));
    }
    if (x == INF)
        return NOT_A_NUMBER;
    angle a = reduce_huge_angle(x);
    quarter_turns += a.quarter_turns;
    double result = reduced_sin(quarter_turns & 1 ? -minus_half_turns(fabs(a.rest), 0.5) : a.rest);
    return quarter_turns & 2 ? -result : result;
}

SLOW_PATH double __weft_math_huge_tan(double x) {
    if (x == INF)
        return NOT_A_NUMBER;
    angle a = reduce_huge_angle(x);
    return reduced_tan(a.rest, a.quarter_turns & 1);
}
