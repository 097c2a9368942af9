"""NumPy's own function in the place of ours, where all the tensors are small.

Ours would take several eager steps, and each costs more than NumPy's whole call.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from weftcl.tensor._dtypes import C_TYPES
from weftcl.tensor._engine.eager import SMALL, small_array
from weftcl.tensor._functions import direct
from weftcl.tensor._layout import MOST_DIMENSIONS
from weftcl.tensor._runtime.commands import QUIET
from weftcl.tensor._runtime.device import get_device
from weftcl.tensor._tensor import Tensor, owning

_TRANSFORMS = ("fft", "ifft", "irfft", "rfft")
# For real numbers these mean what ours do, and give new arrays. Each has its count of operands.
_OPERANDS = {
    **dict.fromkeys(("all", "any", "argmax", "argmin", "max", "mean", "min", "prod", "sum"), 1),
    **dict.fromkeys(("cumprod", "cumsum", "diff", "median", "nanmean", "norm", "pad", "std"), 1),
    **dict.fromkeys(("cholesky", "det", "inv", "sort", "trace", "tril", "triu"), 1),
    **dict.fromkeys(("count_nonzero", "nansum", "var", *_TRANSFORMS), 1),
    **dict.fromkeys(("dot", "solve", "vdot"), 2),
}
# These broadcast, so small operands may give a result that is better left pending.
_BROADCASTING = {"outer": 2, "isclose": 2, "einsum": 4, "where": 3}
_UNLIKE_NUMPYS = ("floor_divide", "power", "vecdot")
_NUMBERS = {dtype.type for dtype in C_TYPES}
_PLAIN = {int, float, bool, str, tuple, type(None), np.float32, np.float64, np.int64}


def with_shortcut(ours: Callable[..., Any], theirs: Any) -> Callable[..., Any]:
    name = theirs.__name__
    if name in _UNLIKE_NUMPYS:
        return ours
    if isinstance(theirs, np.ufunc):
        return _for_ufunc(ours, theirs) if theirs.nout == 1 else ours
    if name in _OPERANDS or name in _BROADCASTING:
        return _for_function(ours, theirs)
    return ours


def _for_ufunc(ours: Callable[..., Any], ufunc: np.ufunc) -> Callable[..., Any]:
    rarer = _for_function(ours, ufunc)
    one = direct.unary(ufunc, rarer)
    two = direct.binary(ufunc, rarer, needs_reals=True, broadcasts=ufunc.signature is None)
    reflected = direct.binary(lambda a, b: ufunc(b, a), lambda x, y: rarer(y, x), needs_reals=True)
    count = ufunc.nin

    @functools.wraps(ours)
    def function(*arguments: Any, **options: Any) -> Any:
        if not options and len(arguments) == count:
            if type(arguments[0]) is Tensor:
                return one(*arguments) if count == 1 else two(*arguments)
            if type(arguments[-1]) is Tensor:
                return reflected(*arguments[::-1])
        return rarer(*arguments, **options)

    return function


def _for_function(ours: Callable[..., Any], theirs: Any) -> Callable[..., Any]:
    name, is_ufunc = theirs.__name__, isinstance(theirs, np.ufunc)
    count = theirs.nin if is_ufunc else _OPERANDS.get(name) or _BROADCASTING[name]
    broadcasts = (is_ufunc and theirs.signature is None) or name in _BROADCASTING
    barred = None if name in _TRANSFORMS else "c"
    has_method = name != "sort" and theirs is getattr(np, name, None)
    numpys = getattr(np.ndarray, name, theirs) if has_method else theirs  # A method is faster.

    @functools.wraps(ours)
    def function(*arguments: Any, **options: Any) -> Any:
        values: list[Any] = []
        runtime, size = None, 1
        for value in arguments:
            if type(value) is Tensor:
                if len(values) >= count or (runtime and runtime is not value._runtime):
                    break
                runtime = value._runtime
                array = value._array if value._epoch is runtime.epoch else small_array(value)
                if array is None or array.dtype.kind == barred or not 0 < array.size <= SMALL:
                    break
                values.append(array)
                size *= array.size
            elif type(value) in _PLAIN and (type(value) is not tuple or len(values) >= count):
                values.append(value)
            else:
                break
        else:
            is_plain = not options or (
                "out" not in options and _PLAIN.issuperset(map(type, options.values()))
            )
            is_small = not broadcasts or size <= SMALL or _has_one_shape(name, values)
            if is_plain and is_small and (runtime or (runtime := get_device()._runtime).is_eager):
                try:
                    result = QUIET.copy().run(numpys, *values, **options)
                except Exception:  # Ours either knows more arguments, or says what is wrong.
                    result = None
                if _is_new(result, values):
                    return owning(result, runtime)
        return ours(*arguments, **options)

    return function


def _has_one_shape(name: str, values: list[Any]) -> bool:
    return name == "where" and len({each.shape for each in values if type(each) is np.ndarray}) == 1


def _is_new(result: Any, operands: list[Any]) -> bool:
    if type(result) is not np.ndarray:
        return type(result) in _NUMBERS
    is_own = result.base is None and result is not operands[0] and result.flags.c_contiguous
    return is_own and 0 < result.ndim <= MOST_DIMENSIONS and result.dtype.type in _NUMBERS
