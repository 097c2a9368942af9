"""`add.at`, `maximum.accumulate` and their like. Importing this module adds them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from weftcl.tensor._functions import elementwise, scans, scattering, statistics
from weftcl.tensor._functions.creation import asarray
from weftcl.tensor._functions.with_numpy import FUNCTIONS, call_numpy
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


def _reduce(reduction: str, by_numpy: Callable[..., Any]) -> Callable[..., Any]:
    def reduce(x: Tensor, /, axis: Axes = 0, *, keepdims: bool = False, **rarer: Any) -> Any:
        if rarer:
            return by_numpy(x, axis, keepdims=keepdims, **rarer)
        return getattr(statistics, reduction)(asarray(x), axis, keepdims=keepdims)

    return reduce


def _accumulate(reduction: str) -> Callable[..., Tensor]:
    def accumulate(x: Tensor, /, axis: int = 0) -> Tensor:
        is_widened = reduction in ("sum", "prod")
        return scans.cumulative(
            reduction, statistics.widened(x, None) if is_widened else as_tensor(x), axis
        )

    return accumulate


def _by_numpy(ufunc: np.ufunc, method: str) -> Callable[..., Any]:
    return lambda *arguments, **options: call_numpy(getattr(ufunc, method), *arguments, **options)


_functions: dict[str, Any] = {**vars(elementwise), **FUNCTIONS}
for _name, _function in _functions.items():
    _ufunc = getattr(np, _name, None)
    if not (isinstance(_ufunc, np.ufunc) and (_ufunc.nin, _ufunc.nout) == (2, 1)):
        continue
    _function.outer = _outer(_function)
    _function.at = scattering.unbuffered(_ufunc)
    for _method in ("reduce", "accumulate", "reduceat"):
        setattr(_function, _method, _by_numpy(_ufunc, _method))
    if _name in _REDUCTIONS:
        _function.reduce = _reduce(_REDUCTIONS[_name], _function.reduce)
    if _REDUCTIONS.get(_name) in ("sum", "prod", "max", "min"):
        _function.accumulate = _accumulate(_REDUCTIONS[_name])
