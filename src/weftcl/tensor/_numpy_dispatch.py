"""NumPy's functions on tensors. This is how Dask computes on chunks without leaving the device."""

import inspect
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from weftcl.tensor._arguments import delivered, takes
from weftcl.tensor._functions import with_numpy
from weftcl.tensor._functions.direct import REAL_NUMBERS
from weftcl.tensor._tensor import Tensor, view_of

# Functions with one of our names that mean something else, or that make arrays from nothing.
_NOT_THE_SAME = {
    "array",
    "asarray",
    "load",
    "save",
    "result_type",
    "can_cast",
    "asanyarray",
    "apply_along_axis",
    "fromfunction",
    "piecewise",
}
_ASK_ONLY_FOR_ATTRIBUTES = (
    np.shape,
    np.ndim,
    np.size,
    np.result_type,
    np.iscomplexobj,
    np.isrealobj,
)
_ASK_ONLY_FOR_ADDRESSES = (np.shares_memory, np.may_share_memory)
_WRITERS = (np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask)
_PLAIN = (Tensor, np.ndarray, np.generic, int, float, complex, list, tuple, range, slice)
_COMMON = {Tensor, *REAL_NUMBERS}
_NO_CHOICE = {"out": None, "subok": True, "where": True, "casting": "same_kind"}


def call_ufunc(x: Tensor, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    ours: Any = _namesakes().get(ufunc)
    if ours and method == "__call__" and not options and _COMMON.issuperset(map(type, inputs)):
        return ours(*inputs)  # as for a NumPy number times a tensor
    outputs = options.get("out", ())
    operands = (inputs[0], *inputs[2:]) if method == "at" else inputs
    if not all(isinstance(each, _PLAIN) for each in (*operands, *outputs)):
        return NotImplemented
    if method == "at" and isinstance(inputs[0], Tensor):  # NumPy's writes even to read-only arrays
        return ours.at(*inputs) if hasattr(ours, "at") else NotImplemented
    is_ours = len(outputs) <= 1 and all(isinstance(each, Tensor) for each in outputs)
    if method == "__call__" and ours is not None and is_ours:
        if options.keys() == {"dtype"} and (result := ours(*inputs)).dtype == options["dtype"]:
            return result
        return ours(*inputs, **options | ({"out": outputs[0]} if outputs else {}))
    return _on_host(getattr(ufunc, method), inputs, options)


def call_function(
    x: Tensor, function: Any, types: Iterable[type], arguments: Any, options: Any
) -> Any:
    if not all(issubclass(each, Tensor | np.ndarray) for each in types):
        return NotImplemented
    if function in _ASK_ONLY_FOR_ATTRIBUTES:
        return function(*map(_stand_in, arguments), **options)
    if function in _ASK_ONLY_FOR_ADDRESSES:
        return function(*_at_their_addresses(arguments), **options)
    ours = _namesakes().get(function)
    given = {
        name: value
        for name, value in options.items()
        if value is not np._NoValue and value is not _NO_CHOICE.get(name, ...)
    }
    out = given.pop("out") if isinstance(given.get("out"), Tensor) else None
    is_for_array = function in _WRITERS and not any(
        isinstance(each, Tensor) for each in arguments[:1]
    )
    if ours is None or "out" in given or is_for_array or not takes(ours, arguments, given):
        return _on_host(function, arguments, options)
    result = ours(*arguments, **given)
    return result if out is None else delivered(result, out)


@cache
def _namesakes() -> dict[Any, Any]:
    """Our function for each of NumPy's. The arguments that both take mean the same."""
    ours = sys.modules[Tensor.__module__]
    pairs = ((np, ours), (np.lib.stride_tricks, ours.lib.stride_tricks))
    return {
        getattr(theirs, name): getattr(namespace, name)
        for theirs, namespace in pairs
        for name in namespace.__all__
        if inspect.isfunction(getattr(namespace, name))
        and callable(getattr(theirs, name, None))
        and name not in _NOT_THE_SAME
        and name not in with_numpy.FUNCTIONS
    }


def _stand_in(value: Any) -> Any:
    if isinstance(value, Tensor):
        return np.broadcast_to(np.zeros((), value.dtype), value.shape)
    return value


def _at_their_addresses(arguments: Any) -> Iterable[Any]:
    """Arrays that overlap as the tensors do. Memory on a device gets pages that nothing touches."""
    pages: dict[Any, Any] = {}
    for each in arguments:
        if not isinstance(each, Tensor):
            yield each
        elif (view := view_of(each)).memory.runtime.shares_host_memory:
            yield view.array()
        else:
            yield view.array(pages.setdefault(view.memory, np.empty(view.memory.nbytes, np.uint8)))


def _on_host(function: Any, arguments: Any, options: dict[str, Any]) -> Any:
    return function(*_copied(arguments), **{name: _copied(each) for name, each in options.items()})


def _copied(value: Any) -> Any:
    """Tensors become read-only arrays, so that a write to one fails instead of getting lost."""
    if isinstance(value, list | tuple):
        return [*map(_copied, value)] if isinstance(value, list) else (*map(_copied, value),)
    if not isinstance(value, Tensor):
        return value
    array = np.asarray(value)
    array.flags.writeable = False
    return array
