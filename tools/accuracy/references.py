"""The true values of the functions that NumPy lacks, or defines otherwise than OpenCL.

Arguments arrive in a type that is at least 11 bits wider than the one under test.
"""

from fractions import Fraction

import mpmath
import numpy as np


def pi(x):
    return np.arccos(x.dtype.type(-1))


def is_odd(x):
    return abs(np.fmod(x, 2)) == 1


def sinpi(x):
    turn = np.fmod(abs(x), 2)
    rest = np.fmod(turn, 1)
    size = np.sin(pi(x) * np.minimum(rest, 1 - rest))
    return np.where(turn > 1, -size, size) * np.copysign(1, x)


def cospi(x):
    turn = np.fmod(abs(x), 2)
    return np.sin(pi(x) * (0.5 - np.minimum(turn, 2 - turn)))


def tanpi(x):
    return sinpi(x) / cospi(x)


def powr(x, y):
    undefined = (x < 0) | np.isnan(y * np.log(abs(x)))
    return np.where(undefined, np.nan, abs(x) ** y)


def rootn(x, n):
    size = abs(x) ** (1 / n)
    even = np.where((x < 0) | (n == 0), np.nan, size)
    return np.where(is_odd(n), np.copysign(size, x), even)


def round_away(x):
    return np.copysign(np.floor(abs(x) + 0.5), x)


def maxmag(x, y):
    return np.select([abs(x) > abs(y), abs(y) > abs(x)], [x, y], np.fmax(x, y))


def minmag(x, y):
    return np.select([abs(x) < abs(y), abs(y) < abs(x)], [x, y], np.fmin(x, y))


def logb(x):
    return np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, np.log(abs(x)))


def ilogb(x):
    return np.clip(np.nan_to_num(logb(x), nan=2**31), -(2**31), 2**31 - 1)


def fract(x):
    """Of a number of the type under test, whose largest value below 1 is the result's limit."""
    below_one = np.nextafter(x.dtype.type(1), x.dtype.type(0))
    fraction = np.minimum(x - np.floor(x), below_one)
    return np.where((x == 0) | np.isinf(x), np.copysign(0, x), fraction)


def remquo(x, y):
    """The remainder, and the quotient's low seven bits with its sign."""
    period = np.fmod(abs(x), 128 * abs(y))
    rest = np.fmod(period, abs(y))
    quotient = np.rint((period - rest) / abs(y))
    up = (2 * rest > abs(y)) | ((2 * rest == abs(y)) & is_odd(quotient))
    rest = np.where(up, rest - abs(y), rest) * np.copysign(1, x)
    return rest, np.nan_to_num((quotient + up) % 128 * np.sign(x) * np.sign(y)) + 0


def fma(x, y, z):
    """Rounded to odd, so that rounding again to the type under test is right at ties too."""
    result = x * y + z
    bits = min(np.finfo(x.dtype).nmant, 62)
    for i in np.flatnonzero(np.isfinite(result) & (x * y != 0)):
        exact = Fraction(float(x[i])) * Fraction(float(y[i])) + Fraction(float(z[i]))
        dropped = max(exact.numerator.bit_length() - bits, 0)
        kept, lost = divmod(exact.numerator, 1 << dropped)
        exponent = dropped + 1 - exact.denominator.bit_length()
        result[i] = np.ldexp(np.int64(kept | (lost != 0)).astype(x.dtype), exponent)
    return result


def _by_mpmath(function, x, wanted, elsewhere):
    result = np.array(np.broadcast_to(elsewhere, x.shape), x.dtype)
    with mpmath.workprec(70):
        for i in np.flatnonzero(wanted):
            fraction, exponent = mpmath.frexp(function(float(x[i])))
            high = float(fraction)
            result[i] = np.ldexp(x.dtype.type(high) + float(fraction - high), exponent)
    return result


def erf(x):
    return _by_mpmath(mpmath.erf, x, (x != 0) & (abs(x) < 8), np.clip(x, -1, 1))


def erfc(x):
    return _by_mpmath(mpmath.erfc, x, abs(x) < 30, 1 - np.sign(x))


def _is_pole(x):
    return (x <= 0) & (np.floor(x) == x)


def gamma_sign(x):
    return np.select([_is_pole(x), (x < 0) & is_odd(np.floor(x))], [0, -1], 1)


def tgamma(x):
    cases = [x == 0, _is_pole(x), x < 0]
    limits = np.select(cases, [1 / x, np.nan, 0.0 * gamma_sign(x)], x * np.inf)
    return _by_mpmath(mpmath.gamma, x, ~_is_pole(x) & (abs(x) < 200), limits)


def lgamma(x):
    wanted = ~_is_pole(x) & np.isfinite(x)
    return _by_mpmath(lambda v: mpmath.loggamma(v).real, x, wanted, abs(x) + np.inf)
