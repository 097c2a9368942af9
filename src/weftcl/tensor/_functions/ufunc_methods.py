"""`add.at`, `maximum.accumulate` and their like. Importing this module adds them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from weftcl.tensor._functions import elementwise, scans, scattering, statistics
from weftcl.tensor._layout import Axes
from weftcl.tensor._tensor import Tensor, as_tensor, together

_REDUCTIONS = {
    "add": "sum",
    "multiply": "prod",
    "maximum": "max",
    "minimum": "min",
    "logical_and": "all",
    "logical_or": "any",
}


def _outer(function: Callable[..., Tensor]) -> Callable[[Any, Any], Tensor]:
    def outer(x1: Any, x2: Any, /) -> Tensor:
        """The function of each element of one tensor with each of another."""
        left, right = together(x1, x2)
        return function(left[(..., *[None] * right.ndim)], right)

    return outer


def _reduce(reduction: str) -> Callable[..., Tensor]:
    def reduce(x: Tensor, /, axis: Axes = 0, *, keepdims: bool = False) -> Tensor:
        result: Tensor = getattr(statistics, reduction)(x, axis, keepdims=keepdims)
        return result

    return reduce


def _accumulate(reduction: str) -> Callable[..., Tensor]:
    def accumulate(x: Tensor, /, axis: int = 0) -> Tensor:
        is_widened = reduction in ("sum", "prod")
        return scans.cumulative(
            reduction, statistics.widened(x, None) if is_widened else as_tensor(x), axis
        )

    return accumulate


for _name in (*_REDUCTIONS, "subtract", "divide", "equal", "less", "greater", "hypot"):
    _function = getattr(elementwise, _name)
    _function.outer = _outer(_function)
    _function.at = scattering.unbuffered(getattr(np, _name))
    if _name in _REDUCTIONS:
        _function.reduce = _reduce(_REDUCTIONS[_name])
    if _REDUCTIONS.get(_name) in ("sum", "prod", "max", "min"):
        _function.accumulate = _accumulate(_REDUCTIONS[_name])
