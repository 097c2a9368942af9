"""The arguments of NumPy's functions that ours do not declare, such as `out=` and `where=`."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._functions.scattering import copyto
from weftcl.tensor._functions.with_numpy import call_numpy
from weftcl.tensor._shortcuts import with_shortcut
from weftcl.tensor._tensor import Tensor, as_tensor

# NumPy cannot stand in for these: its result is a copy, so a write would be lost.
_SHARE_MEMORY = {
    *("array_split", "asarray", "astype", "broadcast_arrays", "copyto", "diag", "diagonal"),
    *("dsplit", "expand_dims", "fill_diagonal", "flip", "hsplit", "load", "moveaxis"),
    *(
        "place",
        "put",
        "put_along_axis",
        "putmask",
        "ravel",
        "reshape",
        "save",
        "sliding_window_view",
    ),
    *("split", "squeeze", "swapaxes", "transpose", "vsplit"),
}
_LAYOUTS = (None, "A", "C", "F", "K")
_ORDER_IS_OF_ELEMENTS = ("ravel", "reshape")


def widen(namespace: dict[str, Any], names: list[str], numpys: Any) -> None:
    """Let each function with a namesake in `numpys` take all the arguments of that one."""
    for name in names:
        if inspect.isfunction(namespace[name]) and name != "test" and hasattr(numpys, name):
            namespace[name] = widened(namespace[name], getattr(numpys, name))


def widened(ours: Callable[..., Any], theirs: Any) -> Callable[..., Any]:
    @functools.wraps(ours)
    def function(*arguments: Any, **options: Any) -> Any:
        try:
            return ours(*arguments, **options)
        except TypeError:
            if takes(ours, arguments, options):
                raise
        if theirs is np.arange and not arguments:  # Its signature does not show this form.
            return ours(options.pop("start", 0), **options)
        if not takes(theirs, arguments, options):
            return ours(*arguments, **options)  # raises, in Python's words
        call = _call_ufunc if isinstance(theirs, np.ufunc) else _call_function
        return call(ours, theirs, arguments, options)

    return with_shortcut(function, theirs)


def takes(function: Callable[..., Any], arguments: Any, options: dict[str, Any]) -> bool:
    return _binds(function, len(arguments), *options)


@functools.lru_cache(maxsize=1024)
def _binds(function: Callable[..., Any], count: int, *names: str) -> bool:
    try:
        if (known := signature(function)) is not None:
            known.bind(*range(count), **dict.fromkeys(names))
    except TypeError:
        return False
    return True


@functools.cache
def signature(function: Any) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except ValueError:  # Before NumPy 2.4, native functions had none.
        return None


def delivered(result: Tensor, out: Tensor) -> Tensor:
    if not isinstance(out, Tensor):
        raise TypeError(f"out must be a Tensor, not {type(out).__name__}")
    if result.shape != out.shape:
        raise ValueError(f"a result of shape {result.shape} does not fit one of shape {out.shape}")
    if not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise TypeError(f"cannot cast a result from {result.dtype} to {out.dtype}")
    out[...] = result
    return out


def _call_ufunc(ours: Any, ufunc: np.ufunc, arguments: Any, options: dict[str, Any]) -> Any:
    operands, outs = arguments[: ufunc.nin], arguments[ufunc.nin :] or options.pop("out", ())
    outs = outs if isinstance(outs, tuple) else (outs,)
    out, where = outs[0] if outs else None, options.pop("where", True)
    if len(outs) > 1 or not (out is None or isinstance(out, Tensor)):
        raise TypeError(f"out must be one Tensor, not {outs!r}")
    if out is not None and where is True and not options and takes(ours, operands, {"out": out}):
        return ours(*operands, out=out)
    result = call_numpy(ufunc, *operands, **options) if options else ours(*operands)
    if out is None:
        return result  # Where the condition fails, NumPy leaves the values undefined.
    is_unsafe = options.get("casting") == "unsafe"
    copyto(out, astype(result, out.dtype) if is_unsafe else result, where=where)
    return out


def _call_function(ours: Any, theirs: Any, arguments: Any, options: dict[str, Any]) -> Any:
    arguments, options = _in_plain_form(theirs, arguments, options)
    out = options.pop("out", None)
    if theirs.__name__ not in _ORDER_IS_OF_ELEMENTS and options.get("order", "") in _LAYOUTS:
        del options["order"]
    if takes(ours, arguments, options):
        result = ours(*arguments, **options)
    elif theirs.__name__ in _SHARE_MEMORY:
        raise TypeError(f"{theirs.__name__} does not take {', '.join(options)} for tensors")
    else:
        result = call_numpy(theirs, *arguments, **options)
    return result if out is None else delivered(as_tensor(result), out)


def _in_plain_form(function: Any, arguments: Any, options: dict[str, Any]) -> tuple[Any, Any]:
    """Required arguments go by position and the others by name, unless they are the default."""
    known = signature(function)
    if known is None:
        return arguments, options
    required: list[Any] = []
    named: dict[str, Any] = {}
    for name, value in known.bind(*arguments, **options).arguments.items():
        parameter = known.parameters[name]
        if parameter.kind is parameter.VAR_POSITIONAL:
            required += value
        elif parameter.kind is parameter.VAR_KEYWORD:
            named |= value
        elif parameter.default is parameter.empty or parameter.kind is parameter.POSITIONAL_ONLY:
            required.append(value)
        elif value is not parameter.default:
            named[name] = value
    return required, named
