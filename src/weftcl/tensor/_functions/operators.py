"""The tensor's operators."""

import numbers
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from weftcl.tensor._engine.eager import SMALL, is_free_to_write
from weftcl.tensor._engine.operations import OPERATIONS
from weftcl.tensor._functions import creation, direct, elementwise, products
from weftcl.tensor._functions.direct import REAL_NUMBERS, REFUSALS
from weftcl.tensor._runtime.commands import QUIET
from weftcl.tensor._runtime.runtime import LOCK
from weftcl.tensor._tensor import Tensor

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
_ARRAY_LIKE = (Tensor, numbers.Number, np.generic, np.ndarray)


def special_methods() -> dict[str, Callable[..., Any]]:
    methods = {f"__{short}__": _binary(name) for short, name in _COMPARISONS.items()}
    for short, name in _ARITHMETIC.items():
        methods[f"__{short}__"] = _binary(name)
        methods[f"__r{short}__"] = _binary(name, is_reflected=True)
        methods[f"__i{short}__"] = _augmented(name, methods[f"__{short}__"])
    for short, name in _UNARY.items():
        methods[f"__{short}__"] = direct.unary(getattr(np, name), getattr(elementwise, name))
    return methods | {"__matmul__": direct.binary(np.matmul, _matmul, broadcasts=False)}


def is_operand(other: Any) -> bool:
    """Whether NumPy would convert it, and not leave the operation to it."""
    if isinstance(other, _ARRAY_LIKE):
        return True
    if isinstance(other, Sequence):
        return not isinstance(other, str | bytes)
    overrides = hasattr(other, "__array_ufunc__") or hasattr(other, "__array_priority__")
    return hasattr(other, "__array__") and not overrides


def _matmul(self: Tensor, other: Any) -> Any:
    return products.matmul(self, other) if is_operand(other) else NotImplemented


def _binary(name: str, *, is_reflected: bool = False) -> Callable[..., Any]:
    function = getattr(elementwise, name)

    def general(self: Tensor, other: Any) -> Any:
        if name == "multiply" and self._is_scalar and isinstance(other, list | tuple):
            return NotImplemented  # As with NumPy's numbers, `[0] * count` repeats the list.
        if type(other) is Tensor or type(other) in REAL_NUMBERS or is_operand(other):
            return function(other, self) if is_reflected else function(self, other)
        if name in ("equal", "not_equal") and (other is None or isinstance(other, str | bytes)):
            return creation.full_like(self, name != "equal", dtype=bool)
        return NotImplemented

    numpys: Any = OPERATIONS[name].eager
    if name == "pow":
        return direct.binary(_power, general, needs_reals=True) if not is_reflected else general
    swapped = (lambda a, b: numpys(b, a)) if is_reflected else numpys
    return direct.binary(swapped, general, needs_reals=name in _ORDERINGS)


def _power(a: Any, b: Any) -> Any:
    """None for the exponents that `pow` has cases of its own for, but for the commonest."""
    if a.dtype.kind != "f" or type(b) not in (int, float):
        return None
    return a * a if b == 2 else None if b in (-1, 0.5, 3, 4) else np.power(a, b)


def _augmented(name: str, plain: Callable[..., Any]) -> Callable[..., Any]:
    """As in NumPy, `total += 1` makes a new number, and writes over an array."""
    function = getattr(elementwise, name)
    ufunc = None if name in ("pow", "floor_divide") else OPERATIONS[name].ufunc

    def operator(self: Tensor, other: Any) -> Any:
        if self._is_scalar:
            return plain(self, other)
        with LOCK:
            epoch, a = self._runtime.epoch, self._array
            if self._epoch is epoch and ufunc and a.size <= SMALL and is_free_to_write(self):
                is_tensor = type(other) is Tensor and other._epoch is epoch
                if is_tensor or type(other) in REAL_NUMBERS:
                    try:
                        QUIET.copy().run(ufunc, a, other._array if is_tensor else other, a)
                    except REFUSALS:
                        pass
                    else:
                        return self
        return function(self, other, out=self)

    return operator
