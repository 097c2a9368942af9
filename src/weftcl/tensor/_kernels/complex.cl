// Complex functions on $T, with the special values of the array API standard.
// The inverse functions and tanh use Kahan's formulas ("Branch Cuts for Complex Elementary
// Functions"), in which the sign of a zero picks the side of a cut.

static inline $T ${T}_multiply($T a, $T b) {
    return ($T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// Smith's method: dividing by the larger part first avoids squaring it.
static inline $T ${T}_divide($T a, $T b) {
    if (b.x == 0 && b.y == 0) return a / fabs(b.x);
    if (fabs(b.x) >= fabs(b.y)) {
        const $R ratio = b.y / b.x;
        return ($T)(a.x + a.y * ratio, a.y - a.x * ratio) / (b.x + b.y * ratio);
    }
    const $R ratio = b.x / b.y;
    return ($T)(a.x * ratio + a.y, a.y * ratio - a.x) / (b.x * ratio + b.y);
}

static inline $R ${T}_larger_part($T z) { return fmax(fabs(z.x), fabs(z.y)); }

// Unlike hypot, it has only exact operations, so NumPy can stand in for it. Scaling by a power of
// two keeps the squares in range.
static inline $R ${T}_abs($T z) {
    const $R reach = ldexp(($R)1, ${L}_MAX_EXP > 128 ? 500 : 50), large = ${T}_larger_part(z);
    const $R shrink = ldexp(($R)1, ${L}_MAX_EXP > 128 ? -600 : -100);
    const $R scale = large > reach ? shrink : large < 1 / reach ? 1 / shrink : 1;
    const $R back = large > reach ? 1 / shrink : large < 1 / reach ? shrink : 1;
    const $R x = z.x * scale, y = z.y * scale;
    return isinf(large) ? large : sqrt(x * x + y * y) * back;
}

// Whether 1 is lost beside z * z.
static inline bool ${T}_is_huge($T z) { return ${T}_larger_part(z) > 1 / ${L}_EPSILON; }

static inline $T ${T}_sign($T z) {
    if (z.x == 0 && z.y == 0) return ($T)(0, 0);
    if (z.x != z.x || z.y != z.y) return ($T)(NAN, NAN);
    if (${T}_is_huge(z)) z /= 2;
    return z / hypot(z.x, z.y);
}

static inline $T ${T}_sqrt($T z) {
    if (isinf(z.y)) return ($T)(INFINITY, z.y);
    if (z.x == 0 && z.y == 0) return ($T)(0, z.y);
    const $R scale = ${T}_is_huge(z) ? 0.5f : 2;
    const $T scaled = z * (scale * scale);
    const $R large = isinf(z.x) ? INFINITY
                                : sqrt((fabs(scaled.x) + hypot(scaled.x, scaled.y)) / 2) / scale;
    const $R small = fabs(z.y) / (2 * large);
    return z.x >= 0 ? ($T)(large, copysign(small, z.y)) : ($T)(small, copysign(large, z.y));
}

// factor * exp(x), also where exp(x) alone would overflow.
static inline $T ${T}_times_exp($T factor, $R x) {
    const $R root = exp(x / 2);
    return factor * root * root;
}

static inline $T ${T}_exp($T z) {
    if (z.y == 0) return ($T)(exp(z.x), z.y);
    if (isinf(z.x) && !isfinite(z.y)) return z.x < 0 ? ($T)(0, 0) : ($T)(z.x, NAN);
    const $T turn = ($T)(cos(z.y), sin(z.y));
    return z.x > 80 ? ${T}_times_exp(turn, z.x) : turn * exp(z.x);
}

static inline $T ${T}_expm1($T z) {
    if (z.y == 0) return ($T)(z.x == 0 ? 0 : expm1(z.x), z.y);
    if (!(fabs(z.x) < 1)) return ${T}_exp(z) - ($T)(1, 0);
    const $R half_sine = sin(z.y / 2);
    return ($T)(expm1(z.x) * cos(z.y) - 2 * half_sine * half_sine, exp(z.x) * sin(z.y));
}

static inline $T ${T}_log($T z) {
    const $R angle = atan2(z.y, z.x);
    if (${T}_is_huge(z)) return ($T)(log(hypot(z.x / 2, z.y / 2)) + M_LN2$F, angle);
    const $R size = hypot(z.x, z.y);
    if (!(size > 0.75f && size < 1.5f)) return ($T)(log(size), angle);
    const $R large = ${T}_larger_part(z), small = fmin(fabs(z.x), fabs(z.y));
    return ($T)(log1p((large - 1) * (large + 1) + small * small) / 2, angle);
}

static inline $T ${T}_log2($T z) { return ${T}_log(z) * M_LOG2E$F; }

static inline $T ${T}_log10($T z) { return ${T}_log(z) * M_LOG10E$F; }

static inline $T ${T}_log1p($T z) {
    if (!(${T}_larger_part(z) < 0.5f)) return ${T}_log(($T)(1 + z.x, z.y));
    return ($T)(log1p(z.x * (2 + z.x) + z.y * z.y) / 2, atan2(z.y, 1 + z.x));
}

static inline $T ${T}_pow($T a, $T b) {
    if (b.y == 0 && b.x == trunc(b.x) && fabs(b.x) < 100) {
        $T power = ($T)(1, 0);
        for (int bits = (int)fabs(b.x); bits != 0; bits >>= 1, a = ${T}_multiply(a, a))
            if (bits & 1) power = ${T}_multiply(power, a);
        return b.x < 0 ? ${T}_divide(($T)(1, 0), power) : power;
    }
    if (a.x == 0 && a.y == 0) return b.x > 0 ? ($T)(0, 0) : ($T)(NAN, NAN);
    return ${T}_exp(${T}_multiply(b, ${T}_log(a)));
}

static inline $T ${T}_sinh($T z) {
    if (z.y == 0) return ($T)(sinh(z.x), z.y);
    if (!isfinite(z.y) && (z.x == 0 || isinf(z.x))) return ($T)(z.x, NAN);
    const $T turn = ($T)(cos(z.y), sin(z.y));
    if (fabs(z.x) > 80) return ${T}_times_exp(turn * ($T)(sign(z.x), 1) / 2, fabs(z.x));
    return turn * ($T)(sinh(z.x), cosh(z.x));
}

static inline $T ${T}_cosh($T z) {
    if (z.y == 0) return ($T)(cosh(z.x), signbit(z.x) ? -z.y : z.y);
    if (!isfinite(z.y) && z.x == 0) return ($T)(NAN, 0);
    if (!isfinite(z.y) && isinf(z.x)) return ($T)(INFINITY, NAN);
    const $T turn = ($T)(cos(z.y), sin(z.y));
    if (fabs(z.x) > 80) return ${T}_times_exp(turn * ($T)(1, sign(z.x)) / 2, fabs(z.x));
    return turn * ($T)(cosh(z.x), sinh(z.x));
}

static inline $T ${T}_tanh($T z) {
    if (z.y == 0) return ($T)(tanh(z.x), z.y);
    if (isinf(z.x)) return copysign(($T)(1, 0), z);
    if (!isfinite(z.y)) return ($T)(z.x == 0 ? z.x : NAN, NAN);
    if (fabs(z.x) > 20) return ($T)(sign(z.x), 4 * sin(z.y) * cos(z.y) * exp(-2 * fabs(z.x)));
    const $R t = tan(z.y), s = sinh(z.x), secant2 = 1 + t * t;
    return ($T)(secant2 * sqrt(1 + s * s) * s, t) / (1 + secant2 * s * s);
}

static inline $T ${T}_sin($T z) { return ${T}_sinh(z.yx).yx; }

static inline $T ${T}_cos($T z) { return ${T}_cosh(($T)(-z.y, z.x)); }

static inline $T ${T}_tan($T z) { return ${T}_tanh(z.yx).yx; }

static inline $T ${T}_asin($T z) {
    if (z.x == 0) return ($T)(z.x, asinh(z.y));
    if (${T}_is_huge(z)) return copysign(${T}_log(fabs(z.yx)).yx + ($T)(0, M_LN2$F), z);
    const $T below = ${T}_sqrt(($T)(1 - z.x, -z.y)), above = ${T}_sqrt(($T)(1 + z.x, z.y));
    return ($T)(atan2(z.x, below.x * above.x - below.y * above.y),
                asinh(below.x * above.y - below.y * above.x));
}

static inline $T ${T}_acos($T z) {
    if (z.x == 0) return ($T)(M_PI_2$F, -asinh(z.y));
    if (${T}_is_huge(z)) {
        const $T logarithm = ${T}_log(z);
        return ($T)(fabs(logarithm.y), -copysign(logarithm.x + M_LN2$F, z.y));
    }
    const $T below = ${T}_sqrt(($T)(1 - z.x, -z.y)), above = ${T}_sqrt(($T)(1 + z.x, z.y));
    return ($T)(2 * atan2(below.x, above.x), asinh(above.x * below.y - above.y * below.x));
}

static inline $T ${T}_asinh($T z) { return ${T}_asin(z.yx).yx; }

static inline $T ${T}_acosh($T z) {
    const $T angle = ${T}_acos(z);
    return ($T)(fabs(angle.y), copysign(angle.x, z.y));
}

static inline $T ${T}_atanh($T z) {
    if (z.x == 0) return ($T)(z.x, atan(z.y));
    const $R x = fabs(z.x), y = fabs(z.y);
    if (${T}_is_huge(z)) {
        const $R size = hypot(x, y);
        const $R angle = isnan(y) || isnan(size) ? NAN : M_PI_2$F;
        return copysign(($T)(isinf(size) ? 0 : x / size / size, angle), z);
    }
    const $R real = x == 1 && y < 1 ? (log(hypot(($R)2, y)) - log(y)) / 2
                                    : log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
    return copysign(($T)(real, atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2), z);
}

static inline $T ${T}_atan($T z) { return ${T}_atanh(z.yx).yx; }
