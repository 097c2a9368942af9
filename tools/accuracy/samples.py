"""Arguments that cover a type's whole range, and the places where algorithms tend to fail.

A sampler takes a random generator, a type and a count, and returns one array per argument.
"""

import itertools

import numpy as np


def _special_values(real):
    info = np.finfo(real)
    integral = 2.0**info.nmant
    sizes = [0, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal, info.eps]
    sizes += [0.25, 0.5, 1, 1.5, 2, 2.5, 3, integral - 0.5, integral + 1, 2 * integral]
    sizes += [1 + info.eps, 1 - info.epsneg, 0.5 - info.epsneg / 2]
    return np.array(sizes + [-size for size in sizes], real)


_SPECIAL_INTEGERS = np.array([0, 1, -1, 2, -2, 3, -3, 2**31 - 1, -(2**31), 2**24 + 1], np.int32)


def special_cases(real, like):
    """Every combination of special values, for arguments of the types of those in `like`."""
    columns = [_special_values(real) if a.dtype == real else _SPECIAL_INTEGERS for a in like]
    if len(columns) == 3:
        columns = [column.reshape(2, -1)[:, :10].ravel() for column in columns]
    return [np.array(column) for column in zip(*itertools.product(*columns), strict=True)]


def _any_bits(rng, real, count):
    values = np.frombuffer(rng.bytes(count * np.dtype(real).itemsize), real)
    # OpenCL need not treat signalling NaNs as IEEE 754 does.
    return np.where(np.isnan(values), real(np.nan), values)


def _signs(rng, count):
    return rng.choice([-1, 1], count)


def _blend(rng, real, *choices):
    return np.choose(rng.integers(len(choices), size=len(choices[0])), choices).astype(real)


def _numbers(rng, real, count, low=-8, high=8):
    precision = np.finfo(real).nmant
    uniform = rng.uniform(low, high, count)
    offset = _signs(rng, count) * 2 ** rng.uniform(-precision - 2, 0, count)
    moderate = _signs(rng, count) * 2 ** rng.uniform(-precision - 4, precision + 4, count)
    near_halves = np.rint(2 * uniform) / 2 + offset
    small = rng.uniform(-2, 2, count)
    return _blend(rng, real, _any_bits(rng, real, count), uniform, near_halves, moderate, small)


def independent(arity):
    return lambda rng, real, count: [_numbers(rng, real, count) for _ in range(arity)]


def up_to_overflow(reach):
    """`reach` maps the logarithm of the smallest denormal's inverse to the largest |x| of note."""

    def sample(rng, real, count):
        limit = reach(-np.log(float(np.finfo(real).smallest_subnormal)))
        return [_numbers(rng, real, count, -limit, limit)]

    return sample


def angles(rng, real, count):
    quarter_turns = np.rint(2 ** rng.uniform(0, np.finfo(real).nmant, count))
    near_zeros = quarter_turns * np.arccos(np.longdouble(0))
    return [_blend(rng, real, near_zeros, *(_numbers(rng, real, count) for _ in range(3)))]


def _logs_of_results(rng, real, count):
    info = np.finfo(real)
    return rng.uniform(info.minexp - info.nmant, info.maxexp + 1, count) * np.log(2)


def powers(rng, real, count):
    """Mostly with results in range, where a large y log(x) magnifies the logarithm's error."""
    x, y = independent(2)(rng, real, count)
    fitting = _logs_of_results(rng, real, count) / np.log(abs(x.astype(float)))
    return [x, _blend(rng, real, y, fitting, fitting, np.rint(fitting))]


def integer_powers(rng, real, count):
    x, y = powers(rng, real, count)
    return [x, np.clip(np.nan_to_num(y.astype(float)), -(2**31), 2**31 - 1).astype(np.int32)]


def with_integer(rng, real, count):
    limit = rng.choice([8, 3 * np.finfo(real).maxexp, 2**31], count)
    return [_numbers(rng, real, count), rng.integers(-limit, limit).astype(np.int32)]


def quotients(rng, real, count):
    """Many with x / y at or near a multiple of a half."""
    x, y = independent(2)(rng, real, count)
    multiple = np.rint(2 ** rng.uniform(0, np.finfo(real).nmant + 3, count)) / 2
    return [_blend(rng, real, x, y * multiple), y]


def products_and_addends(rng, real, count):
    """Many that cancel, and many whose product is a tie that a tiny addend must break."""
    x, y, z = independent(3)(rng, real, count)
    short = 2 ** (np.finfo(real).nmant // 2 + 1)
    tie = rng.random(count) < 0.3
    x, y = (np.where(tie, rng.integers(short, 2 * short, count), v).astype(real) for v in (x, y))
    return [x, y, _blend(rng, real, z, -x * y, z * x * y)]
