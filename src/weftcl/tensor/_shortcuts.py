"""NumPy's own function in the place of ours, where all the tensors are small.

Ours would take several eager steps, and each costs more than NumPy's whole call.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from weftcl.tensor._dtypes import C_TYPES
from weftcl.tensor._engine.eager import SMALL, small_array
from weftcl.tensor._layout import MOST_DIMENSIONS
from weftcl.tensor._runtime.commands import QUIET
from weftcl.tensor._runtime.device import get_device
from weftcl.tensor._tensor import Tensor, owning

# For real numbers these mean what ours do, and give new arrays. Each has its count of operands.
_OPERANDS = {
    **dict.fromkeys(("all", "any", "argmax", "argmin", "max", "mean", "min", "prod", "sum"), 1),
    **dict.fromkeys(("cumprod", "cumsum", "diff", "median", "nanmean", "norm", "pad", "std"), 1),
    **dict.fromkeys(("cholesky", "det", "inv", "sort", "trace", "tril", "triu"), 1),
    **dict.fromkeys(("count_nonzero", "nansum", "rfft", "var"), 1),
    **dict.fromkeys(("dot", "solve", "vdot"), 2),
}
# These broadcast, so small operands may give a result that is better left pending.
_BROADCASTING = {"outer": 2, "isclose": 2, "einsum": 4}
_UNLIKE_NUMPYS = ("floor_divide", "power", "vecdot")
_PLAIN = {int, float, bool, str, tuple, type(None), np.float32, np.float64, np.int64}


def with_shortcut(ours: Callable[..., Any], theirs: Any) -> Callable[..., Any]:
    name, is_ufunc = theirs.__name__, isinstance(theirs, np.ufunc)
    count = theirs.nin if is_ufunc else _OPERANDS.get(name) or _BROADCASTING.get(name)
    if count is None or name in _UNLIKE_NUMPYS:
        return ours
    broadcasts = (is_ufunc and theirs.signature is None) or name in _BROADCASTING
    has_method = name != "sort" and theirs is getattr(np, name, None)
    direct = getattr(np.ndarray, name, theirs) if has_method else theirs  # A method is faster.

    @functools.wraps(ours)
    def function(*arguments: Any, **options: Any) -> Any:
        runtime, size = None, 1
        values = list(arguments)
        for place, value in enumerate(arguments):
            if type(value) is not Tensor:
                if type(value) not in _PLAIN or (type(value) is tuple and place < count):
                    break
                continue
            if place >= count or (runtime and runtime is not value._runtime):
                break
            runtime, array = value._runtime, small_array(value)
            if array is None or array.dtype.kind == "c" or not array.size:
                break
            values[place], size = array, size * array.size
        else:
            is_plain = not options or _PLAIN.issuperset(map(type, options.values()))
            if is_plain and "out" not in options and not (broadcasts and size > SMALL):
                runtime = runtime or get_device()._runtime
                try:
                    result = runtime.is_eager and QUIET.copy().run(direct, *values, **options)
                except Exception:  # Ours either knows more arguments, or says what is wrong.
                    result = None
                if _is_new(result, values):
                    return owning(result, runtime)
        return ours(*arguments, **options)

    return function


def _is_new(result: Any, operands: list[Any]) -> bool:
    if type(result) is not np.ndarray:
        return isinstance(result, np.generic) and result.dtype in C_TYPES
    is_own = result.base is None and result is not operands[0] and result.flags.c_contiguous
    return is_own and 0 < result.ndim <= MOST_DIMENSIONS and result.dtype in C_TYPES
