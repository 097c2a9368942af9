/* Inverse circular functions. Each is written once for both units of angle: `half_turn` is PI for
 * radians and 1 for the ...pi forms. */

HELPER real in_units(real radians, real half_turn) {
    return half_turn == PI ? radians : radians * INVERSE_PI;
}

HELPER bool is_steep(real x) { return fabs(x) > 0.5f; }

/* asin(|x|), or acos(|x|) / 2 = asin(sqrt((1 - |x|) / 2)) if x is steep. */
HELPER real reduced_asin(real x, real half_turn) {
    real folded = mad(fabs(x), (real)-0.5f, (real)0.5f);
    real root = sqrt(folded), size = fabs(x), plain_square = x * x;
    real sine = is_steep(x) ? root : size;
    real square = is_steep(x) ? folded : plain_square;
    return in_units(mad(sine * square, asin_tail(square), sine), half_turn);
}

HELPER real arcsine(real x, real half_turn) {
    real angle = reduced_asin(x, half_turn);
    return copysign(is_steep(x) ? mad(angle, (real)-2, half_turn / 2) : angle, x);
}

HELPER real arccosine(real x, real half_turn) {
    real angle = copysign(reduced_asin(x, half_turn), x);
    real start = is_steep(x) ? (x < 0 ? half_turn : 0) : half_turn / 2;
    return mad(angle, (real)(is_steep(x) ? 2.0f : -1.0f), start);
}

/* The angle in the first quadrant whose tangent is `ratio`, or its inverse if `steep`. */
HELPER real reduced_atan(real ratio, bool steep, real half_turn) {
    real square = ratio * ratio;
    real angle = in_units(mad(ratio * square, atan_tail(square), ratio), half_turn);
    /* The specification wants atan2pi of two infinities exact. */
    if (half_turn == 1)
        angle = ratio == 1 ? 0.25f : angle;
    real complement = half_turn == PI ? PI / 2 - (angle - PI_REST_HIGH / 2) : 0.5f - angle;
    return steep ? complement : angle;
}

HELPER real arctangent(real x, real half_turn) {
    real size = fabs(x), inverse = 1 / size;
    return copysign(reduced_atan(size > 1 ? inverse : size, size > 1, half_turn), x);
}

HELPER real arctangent(real rise, real run, real half_turn) {
    real height = fabs(rise), width = fabs(run);
    bool steep = height > width;
    real ratio = (steep ? width : height) / (steep ? height : width);
    /* Two zeros or two infinities have no quotient. */
    real diagonal = width == 0 ? 0.0f : 1.0f;
    real angle = reduced_atan(height == width ? diagonal : ratio, steep, half_turn);
    return copysign(sign_of(run) ? half_turn - angle : angle, rise);
}

CORE_1(asin) { return arcsine(x, PI); }
CORE_1(asinpi) { return arcsine(x, 1); }
CORE_1(acos) { return arccosine(x, PI); }
CORE_1(acospi) { return arccosine(x, 1); }
CORE_1(atan) { return arctangent(x, PI); }
CORE_1(atanpi) { return arctangent(x, 1); }
CORE_2(atan2, real) { return arctangent(x, y, PI); }
CORE_2(atan2pi, real) { return arctangent(x, y, 1); }
