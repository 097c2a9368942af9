"""Say how a result differs from the expected one.

Each message is one line, and keeps its meaning when a pasted copy loses its whitespace.
"""

from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def text_difference(expected: str, actual: str) -> str | None:
    if actual == expected:
        return None
    at = next(i for i in count() if expected[i : i + 1] != actual[i : i + 1])
    return (
        f"first difference at index {at}"
        f" (expected {_character(expected, at)}, actual {_character(actual, at)});"
        f" expected {expected!r} (length {len(expected)});"
        f" actual {actual!r} (length {len(actual)})"
    )


def _character(text: str, at: int) -> str:
    return f"{text[at]!r} U+{ord(text[at]):04X}" if at < len(text) else "the end"


def number_difference(expected: ArrayLike, actual: ArrayLike, ulps: float = 0) -> str | None:
    """A ULP is one of `actual`'s type. `expected` may be more precise, and NaN equals NaN."""
    want, got = np.asarray(expected), np.asarray(actual)
    if want.shape != got.shape:
        return f"expected shape {want.shape}; actual shape {got.shape}"
    errors = _errors_in_ulps(want, got) if got.dtype.kind == "f" else None
    wrong = np.asarray(want != got if errors is None else errors > ulps)
    if not wrong.any():
        return None
    at = np.unravel_index(np.argmax(wrong), wrong.shape)
    message = f"expected {want[at].item()!r}; actual {got[at].item()!r}"
    if errors is not None:
        message += f"; error {errors[at]:.3g} ULP, allowed {ulps:g}"
    if not at:
        return message
    index = ", ".join(map(str, at))
    return f"{np.count_nonzero(wrong)} of {wrong.size} differ, first at index [{index}]: {message}"


def _errors_in_ulps(want: NDArray[Any], got: NDArray[Any]) -> NDArray[Any]:
    with np.errstate(all="ignore"):
        rounded = want.astype(got.dtype)
        errors = np.abs(got.astype(np.float64) - want) / np.spacing(np.abs(rounded))
    same = (got == rounded) | (np.isnan(got) & np.isnan(rounded))
    return np.where(same, 0, np.where(np.isnan(errors), np.inf, errors))
