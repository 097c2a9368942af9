"""Exact rounding. NumPy's long double holds every value of every OpenCL type."""

import numpy as np

from tests.compiler.builtins import kit

MODES = {"_rte": np.rint, "_rtz": np.trunc, "_rtp": np.ceil, "_rtn": np.floor}


def to_float(values, type, mode):
    info, exact = np.finfo(kit.TYPES[type]), values.astype(np.longdouble)
    round = MODES[mode or "_rte"]
    last_place = np.maximum(np.frexp(exact)[1] - 1, info.minexp) - info.nmant
    rounded = np.ldexp(round(np.ldexp(exact, -last_place)), last_place)
    # A mode that rounds this value towards zero stops at the largest finite number.
    stops = np.isfinite(exact) & (round(np.copysign(0.75, exact)) == 0)
    with np.errstate(over="ignore"):
        return np.where(stops, np.clip(rounded, -info.max, info.max), rounded).astype(info.dtype)


def to_integer(values, type, mode, saturate):
    """Masked where the result is undefined."""
    info = np.iinfo(kit.TYPES[type])
    if values.dtype.kind != "f" and not saturate:
        return values.astype(info.dtype)
    whole = MODES[mode or "_rtz"](values.astype(np.longdouble))
    low, high = np.array([info.min, info.max], info.dtype).astype(np.longdouble)
    clamped = np.where(np.isnan(whole), 0, np.clip(whole, low, high))
    return np.ma.array(clamped.astype(info.dtype), mask=(clamped != whole) & (not saturate))


def near_boundaries(type):
    """Values of `type` at and beside the ties and limits of every other type, and random ones."""
    powers = [-150, -149, -126, -25, -24, -14, -1, 0, 7, 8, 11, 12, 15, 16, 24, 31, 32, 53, 63, 64]
    powers = np.ldexp(np.longdouble(1), np.array([*powers, 128]))
    offsets = [0, *(step * 2.0**-bits for bits in (11, 24, 53) for step in (-0.5, 1, 3))]
    points = np.outer(powers, 1 + np.array(offsets, np.longdouble)).ravel()
    points = np.concatenate([points, powers - 0.5, powers + 0.5, [1.5, 2.5]])
    points = np.concatenate([points, -points])
    if type in kit.FLOATS:
        centres = to_float(points, type, "")
        ends = np.array([[-np.inf], [np.inf]], centres.dtype)
        with np.errstate(over="ignore"):
            beside = np.nextafter(centres, ends)
    else:
        centres = to_integer(points, type, "", saturate=True).data
        beside = centres + kit.wrap([-1, 1], centres.dtype)[:, None]
    (random,) = kit.samples(type, 1)
    return np.concatenate([centres, *beside, random, random])[: 2 * kit.COUNT]
