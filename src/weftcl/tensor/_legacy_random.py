"""NumPy's older random interface. NumPy draws, on the host, so a seed gives its very numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from weftcl.tensor._functions.creation import adopted
from weftcl.tensor._runtime.device import get_device
from weftcl.tensor._runtime.runtime import Runtime
from weftcl.tensor._tensor import Tensor

NAMES = [name for name in np.random.__all__ if hasattr(np.random.RandomState, name)]


def draw(runtime: Runtime, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call a method of one of NumPy's generators. A single number stays a Python number."""
    runtime.refuse_replay("it draws random numbers")
    if options.get("out") is not None:
        raise TypeError(f"{method.__name__} does not take out for tensors")
    given = options and {name: _on_host(each) for name, each in options.items()}
    result = method(*map(_on_host, arguments), **given)
    if not isinstance(result, np.ndarray) or result.dtype.kind not in "biufc":
        return result
    return adopted(runtime, result, is_typed=False)


def _on_host(value: Any) -> Any:
    return value.numpy()[()] if isinstance(value, Tensor) else value


class RandomState:
    """`numpy.random.RandomState`, giving tensors on the current device."""

    __module__ = "weftcl.tensor.random"

    def __init__(self, seed: Any = None) -> None:
        self._state = np.random.RandomState(_on_host(seed))

    def shuffle(self, x: Any) -> None:
        """Put the rows of `x` in random order, in place."""
        get_device()._runtime.refuse_replay("it draws random numbers")
        if isinstance(x, Tensor):
            x[...] = x[self._state.permutation(len(x))]
        else:
            self._state.shuffle(x)


def _method(name: str) -> Callable[..., Any]:
    def method(self: RandomState, *arguments: Any, **options: Any) -> Any:
        return draw(get_device()._runtime, getattr(self._state, name), *arguments, **options)

    method.__name__, method.__doc__ = name, f"`numpy.random.{name}`, giving tensors."
    return method


for _name in NAMES:
    if not hasattr(RandomState, _name):
        setattr(RandomState, _name, _method(_name))
