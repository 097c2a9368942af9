"""Functions that hand small, current tensors straight to NumPy.

A loop over small tensors spends its time here, so these spell out what `holding` does, and make no
call that they can avoid. Whatever they cannot do goes to `general`, which also words the errors.
"""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from weftcl.tensor._engine.eager import SMALL
from weftcl.tensor._layout import broadcast_shapes
from weftcl.tensor._runtime.commands import QUIET
from weftcl.tensor._tensor import Tensor

REAL_NUMBERS = {int, float, bool, np.float64, np.float32, np.int64}
REFUSALS = (TypeError, ValueError, OverflowError)  # which NumPy raises before it writes

_new, _quiet, _Array = object.__new__, QUIET.copy, np.ndarray


def unary(numpys: Any, general: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """For a function that gives a new array or number. Complex numbers go to `general`."""

    def function(x: Any) -> Any:
        if type(x) is not Tensor or x._epoch is not (epoch := x._runtime.epoch):
            return general(x)
        a = x._array
        if a.size > SMALL or a.dtype.kind == "c":
            return general(x)
        try:
            array = _quiet().run(numpys, a)
        except REFUSALS:
            array = None
        if array is None:
            return general(x)
        result = _new(Tensor)
        result._is_scalar = is_scalar = type(array) is not _Array
        result._array = array if is_scalar or array.flags.c_contiguous else array.copy()
        result._runtime, result._epoch = x._runtime, epoch
        result._held = result._anchor = None
        return result

    return function


def binary(
    numpys: Any,
    general: Callable[[Tensor, Any], Any],
    *,
    needs_reals: bool = False,
    broadcasts: bool = True,
) -> Callable[[Tensor, Any], Any]:
    """The same for a tensor and anything else."""

    def function(x: Tensor, other: Any) -> Any:
        runtime, a = x._runtime, x._array
        if x._epoch is not (epoch := runtime.epoch):
            return general(x, other)
        if type(other) is Tensor and other._epoch is epoch:
            b = other._array
            is_fit = a.size * b.size <= SMALL or _is_small(a, b, broadcasts)
            is_fit = is_fit and not (needs_reals and b.dtype.kind == "c")
        else:
            b, is_fit = other, type(other) in REAL_NUMBERS and a.size <= SMALL
        if not is_fit or (needs_reals and a.dtype.kind == "c"):
            return general(x, other)
        try:
            array = _quiet().run(numpys, a, b)
        except REFUSALS:
            array = None
        if array is None:
            return general(x, other)
        result = _new(Tensor)
        result._is_scalar = is_scalar = type(array) is not _Array
        result._array = array if is_scalar or array.flags.c_contiguous else array.copy()
        result._runtime, result._epoch = runtime, epoch
        result._held = result._anchor = None
        return result

    return function


def _is_small(a: Any, b: Any, broadcasts: bool) -> bool:
    if not broadcasts or a.shape == b.shape:
        return bool(max(a.size, b.size) <= SMALL)
    return prod(broadcast_shapes(a.shape, b.shape)) <= SMALL
