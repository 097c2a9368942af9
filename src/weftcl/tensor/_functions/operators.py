"""The tensor's operators. Loops over small tensors spend their time here, so each call counts."""

import numbers
from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

from weftcl.tensor._engine.eager import SMALL, is_free_to_write
from weftcl.tensor._engine.operations import OPERATIONS
from weftcl.tensor._functions import creation, elementwise
from weftcl.tensor._layout import broadcast_shapes
from weftcl.tensor._runtime.commands import QUIET
from weftcl.tensor._runtime.runtime import LOCK
from weftcl.tensor._tensor import Tensor, holding

_ARITHMETIC = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "pow",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "bitwise_left_shift",
    "rshift": "bitwise_right_shift",
}
_COMPARISONS = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}
_UNARY = {"abs": "abs", "invert": "bitwise_invert", "neg": "negative", "pos": "positive"}
_ORDERINGS = ("less", "less_equal", "greater", "greater_equal")
_REAL_NUMBERS = {int, float, bool, np.float64, np.float32, np.int64}
_ARRAY_LIKE = (Tensor, numbers.Number, np.generic, np.ndarray)
# NumPy raises these before it writes. The general path then raises them in our own words.
_REFUSALS = (TypeError, ValueError, OverflowError)


def special_methods() -> dict[str, Callable[..., Any]]:
    methods = {f"__{short}__": _binary(name) for short, name in _COMPARISONS.items()}
    for short, name in _ARITHMETIC.items():
        methods[f"__{short}__"] = _binary(name)
        methods[f"__r{short}__"] = _binary(name, is_reflected=True)
        methods[f"__i{short}__"] = _augmented(name, methods[f"__{short}__"])
    return methods | {f"__{short}__": getattr(elementwise, name) for short, name in _UNARY.items()}


def is_operand(other: Any) -> bool:
    """Whether NumPy would convert it, and not leave the operation to it."""
    if isinstance(other, _ARRAY_LIKE):
        return True
    if isinstance(other, Sequence):
        return not isinstance(other, str | bytes)
    overrides = hasattr(other, "__array_ufunc__") or hasattr(other, "__array_priority__")
    return hasattr(other, "__array__") and not overrides


def _binary(name: str, *, is_reflected: bool = False) -> Callable[..., Any]:
    function, needs_reals = getattr(elementwise, name), name in _ORDERINGS
    direct: Any = OPERATIONS[name].eager

    def general(self: Tensor, other: Any) -> Any:
        if name == "multiply" and self._is_scalar and isinstance(other, list | tuple):
            return NotImplemented  # As with NumPy's numbers, `[0] * count` repeats the list.
        if type(other) is Tensor or type(other) in _REAL_NUMBERS or is_operand(other):
            return function(other, self) if is_reflected else function(self, other)
        if name in ("equal", "not_equal") and (other is None or isinstance(other, str | bytes)):
            return creation.full_like(self, name != "equal", dtype=bool)
        return NotImplemented

    def operator(self: Tensor, other: Any) -> Any:
        epoch, a = self._runtime.epoch, self._array
        if self._epoch is not epoch or a.size > SMALL or (needs_reals and a.dtype.kind == "c"):
            return general(self, other)
        if type(other) is Tensor and other._epoch is epoch:
            b = other._array
            if needs_reals and b.dtype.kind == "c":
                return general(self, other)
            if a.size * b.size > SMALL and prod(broadcast_shapes(a.shape, b.shape)) > SMALL:
                return general(self, other)
        elif type(other) in _REAL_NUMBERS:
            b = other
        else:
            return general(self, other)
        try:
            run = QUIET.copy().run
            return holding(run(direct, b, a) if is_reflected else run(direct, a, b), self)
        except _REFUSALS:
            pass
        return general(self, other)

    return general if name == "pow" else operator  # Its function has cases of its own.


def _augmented(name: str, plain: Callable[..., Any]) -> Callable[..., Any]:
    """As in NumPy, `total += 1` makes a new number, and writes over an array."""
    function = getattr(elementwise, name)
    direct = None if name in ("pow", "floor_divide") else OPERATIONS[name].ufunc

    def operator(self: Tensor, other: Any) -> Any:
        if self._is_scalar:
            return plain(self, other)
        with LOCK:
            epoch, a = self._runtime.epoch, self._array
            if self._epoch is epoch and direct and a.size <= SMALL and is_free_to_write(self):
                is_tensor = type(other) is Tensor and other._epoch is epoch
                if is_tensor or type(other) in _REAL_NUMBERS:
                    try:
                        QUIET.copy().run(direct, a, other._array if is_tensor else other, a)
                    except _REFUSALS:
                        pass
                    else:
                        return self
        return function(self, other, out=self)

    return operator
