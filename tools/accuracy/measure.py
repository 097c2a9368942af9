"""Run functions on a device, and compare the results with their true values."""

import zlib
from dataclasses import dataclass

import numpy as np

from tests import support
from tools.accuracy import samples
from tools.accuracy.functions import TYPES, Function

_SLOW_DIVISOR = 20


@dataclass(frozen=True)
class Worst:
    """The largest error in ULP, which is infinite if a special case came out wrong."""

    error: float
    arguments: tuple
    got: float
    expected: float


class Meter:
    """One kernel for many functions of a type. An argument chooses among them."""

    def __init__(self, queue, real: str, functions: list[Function]):
        self._queue, self._real, self._functions = queue, real, functions
        cases = "\n".join(
            f"case {index}: out[i] = {function.call}; break;"
            for index, function in enumerate(functions)
        )
        source = f"""
            #pragma OPENCL EXTENSION cl_khr_fp16 : enable
            kernel void measure(int which, global double *out, global const {real} *xs,
                                global const {real} *ys, global const {real} *zs,
                                global const int *ns) {{
                size_t i = get_global_id(0);
                {real} x = xs[i], y = ys[i], z = zs[i], other;
                int n = ns[i], whole;
                switch (which) {{ {cases} }}
            }}"""
        self._kernel = support.build(queue.context, source).measure

    def worst(self, function: Function, count: int, seed: int = 0) -> Worst:
        """Over all special cases and `count` random ones."""
        real = TYPES[self._real]
        rng = np.random.default_rng([seed, zlib.crc32(function.name.encode())])
        with np.errstate(all="ignore"):
            arguments = _arguments(function, real, rng, count)
            got = self._run(function, arguments)
            errors, expected = _errors(function, real, arguments, got)
        i = np.argmax(errors)
        return Worst(float(errors[i]), tuple(a[i].item() for a in arguments), got[i], expected[i])

    def _run(self, function: Function, arguments: list[np.ndarray]) -> np.ndarray:
        out = np.zeros(len(arguments[0]))
        reals = [a for a in arguments if a.dtype != np.int32]
        integers = arguments[-1] if len(reals) < len(arguments) else np.zeros(len(out), np.int32)
        which = np.int32(self._functions.index(function))
        x, y, z = (reals * 3)[:3]
        support.launch(self._queue, self._kernel, len(out), None, which, out, x, y, z, integers)
        return out


def _arguments(function: Function, real, rng, count: int) -> list[np.ndarray]:
    drawn = function.sample(rng, real, count // _SLOW_DIVISOR if function.slow else count)
    if real == np.float16 and len(drawn) == 1 and len(drawn[0]) >= 2**15:
        drawn = [np.arange(2**16, dtype=np.uint16).view(real)]
    special = samples.special_cases(real, drawn)
    return [np.concatenate(pair) for pair in zip(special, drawn, strict=True)]


def _errors(function: Function, real, arguments, got) -> tuple[np.ndarray, np.ndarray]:
    wide = np.longdouble if real == np.float64 else np.float64
    given = arguments if function.narrow else [a.astype(wide) for a in arguments]
    expected = function.reference(*given).astype(wide)
    if function.returns_integer:
        return np.where(got == expected, 0, np.inf), expected

    nearest = expected.astype(real)
    same = got == nearest
    if function.signed_zero:
        same &= np.signbit(got) == np.signbit(nearest)
    same |= np.isnan(got) & np.isnan(nearest)
    if not any(function.limits.values()):
        return np.where(same, 0, np.inf), expected

    # The specification fixes results that are, or come from, zeros, infinities and NaNs.
    from_special = np.any([_is_special(a) for a in arguments if a.dtype == real], axis=0)
    fixed = _is_special(expected) | (from_special & (nearest == expected))
    size = abs(expected)
    if function.absolute:
        size = np.where(function.absolute(*given), np.maximum(size, 1), size)
    errors = np.nan_to_num(_in_ulp(got.astype(wide), expected, size, real), nan=np.inf)
    return np.where(fixed, np.where(same, 0, np.inf), errors), expected


def _is_special(values: np.ndarray) -> np.ndarray:
    return (values == 0) | ~np.isfinite(values)


def _in_ulp(got: np.ndarray, expected: np.ndarray, size: np.ndarray, real) -> np.ndarray:
    """Infinity counts as the number after the largest, as rounding treats it."""
    info = np.finfo(real)
    one = expected.dtype.type(1)
    overflow = np.ldexp(one, info.maxexp)
    exponent = np.clip(np.frexp(size)[1] - 1, info.minexp, info.maxexp - 1)
    difference = np.clip(got, -overflow, overflow) - np.clip(expected, -overflow, overflow)
    return abs(difference) / np.ldexp(one, exponent - info.nmant)
