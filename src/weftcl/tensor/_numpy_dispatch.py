"""NumPy's functions on tensors. This is how Dask computes on chunks without leaving the device."""

import inspect
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np

import weftcl.tensor as xp
from weftcl.tensor._engine.operations import OPERATIONS
from weftcl.tensor._tensor import Tensor

_UFUNCS = {each.ufunc: name for name, each in OPERATIONS.items() if each.ufunc} | {
    getattr(np, name): name
    for name in ("ceil", "floor", "trunc", "matmul", *(n for n in OPERATIONS if "logical" in n))
}
_UFUNCS[np.rint] = "round"

# NumPy's functions whose arguments mean what they do in ours, where ours takes them at all.
_FUNCTIONS = {
    getattr(np, name): name
    for name in (
        *("all", "any", "argmax", "argmin", "count_nonzero", "max", "mean", "min", "prod"),
        *("std", "sum", "var", "cumulative_prod", "cumulative_sum", "diff", "nonzero"),
        *("broadcast_to", "concat", "expand_dims", "flip", "moveaxis", "permute_dims"),
        *("repeat", "reshape", "roll", "squeeze", "stack", "tile", "tril", "triu"),
        *("full_like", "ones_like", "zeros_like", "imag", "real", "round"),
        *("searchsorted", "take", "take_along_axis", "tensordot"),
    )
} | {np.amax: "max", np.amin: "min"}
_ASK_ONLY_FOR_ATTRIBUTES = (np.shape, np.ndim, np.size, np.result_type, np.iscomplexobj)
_PLAIN = (Tensor, np.ndarray, np.generic, int, float, complex, list, tuple)


def call_ufunc(ufunc: np.ufunc, method: str, inputs: Any, options: dict[str, Any]) -> Any:
    outputs = options.get("out", ())
    if not all(isinstance(each, _PLAIN) for each in (*inputs, *outputs)):
        return NotImplemented
    if method == "at" and isinstance(inputs[0], Tensor):  # it writes even to read-only arrays
        return NotImplemented
    if method == "__call__" and ufunc in _UFUNCS:
        function = getattr(xp, _UFUNCS[ufunc])
        if not options:
            return function(*inputs)
        if options.keys() == {"dtype"} and (result := function(*inputs)).dtype == options["dtype"]:
            return result
        if options.keys() == {"out"} and isinstance(outputs[0], Tensor) and not ufunc.signature:
            return function(*inputs, out=outputs[0])
    return _on_host(getattr(ufunc, method), inputs, options)


def call_function(function: Any, types: Iterable[type], arguments: Any, options: Any) -> Any:
    if not all(issubclass(each, Tensor | np.ndarray) for each in types):
        return NotImplemented
    if function in _ASK_ONLY_FOR_ATTRIBUTES:
        return function(*map(_stand_in, arguments), **options)
    if function is np.where and len(arguments) == 3:
        return xp.where(*arguments)
    if function in _FUNCTIONS and (call := _translated(function, arguments, options)):
        return call()
    return _on_host(function, arguments, options)


def _translated(function: Any, arguments: Any, options: Any) -> Callable[[], Any] | None:
    """Our function with these arguments, unless it lacks one that was given."""
    ours = getattr(xp, _FUNCTIONS[function])
    if function is np.concat:  # written in C, and without a signature before NumPy 2.4
        given = dict(zip(("arrays", "axis", "out"), arguments, strict=False)) | options
    else:
        signature = _signature(function)
        given = {
            name: value
            for name, value in signature.bind(*arguments, **options).arguments.items()
            if value is not signature.parameters[name].default
        }
    if function in (np.mean, np.std, np.var):
        own = next(iter(given.values())).dtype
        if own.kind == "f" and own == given.get("dtype"):
            del given["dtype"]
        if "ddof" in given:
            given["correction"] = given.pop("ddof")
    if function is np.transpose:
        given.setdefault("axes", range(next(iter(given.values())).ndim)[::-1])
    parameters = _signature(ours).parameters.values()
    leading = sum(each.kind is each.POSITIONAL_ONLY for each in parameters)
    positional, named = list(given.values())[:leading], dict(list(given.items())[leading:])
    try:
        _signature(ours).bind(*positional, **named)
    except TypeError:
        return None
    return lambda: ours(*positional, **named)


@cache
def _signature(function: Any) -> inspect.Signature:
    return inspect.signature(function)


def _stand_in(value: Any) -> Any:
    if isinstance(value, Tensor):
        return np.broadcast_to(np.zeros((), value.dtype), value.shape)
    return value


def _on_host(function: Any, arguments: Any, options: dict[str, Any]) -> Any:
    return function(*_copied(arguments), **{name: _copied(each) for name, each in options.items()})


def _copied(value: Any) -> Any:
    """Tensors become read-only arrays, so that a write to one fails instead of getting lost."""
    if isinstance(value, list | tuple):
        return [*map(_copied, value)] if isinstance(value, list) else (*map(_copied, value),)
    if not isinstance(value, Tensor):
        return value
    array = value.numpy()
    array.flags.writeable = False
    return array
