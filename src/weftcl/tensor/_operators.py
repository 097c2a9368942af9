"""A tensor's operators, and the methods that work in place."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

import weftcl.tensor as xp
from weftcl.tensor._engine.expression import Cell
from weftcl.tensor._engine.fusion import defer
from weftcl.tensor._engine.operations import OPERATIONS

if TYPE_CHECKING:
    from weftcl.tensor._tensor import Tensor

_ARRAY_LIKE = (Cell, int, float, complex, np.generic, np.ndarray, list, tuple)


def _binary(name: str, *, reflected: bool = False) -> Callable[[Any, Any], Tensor]:
    operation = OPERATIONS[name]
    # The functions for these have cases of their own for some Python numbers.
    direct = () if name.startswith(("pow", "less", "greater", "equal", "not_")) else (int, float)

    def operator(self: Any, other: Any) -> Any:
        kind = type(self)
        operands = (other, self) if reflected else (self, other)
        if type(other) is kind or type(other) in direct:
            return defer(kind, operation, operands)
        return getattr(xp, name)(*operands) if isinstance(other, _ARRAY_LIKE) else NotImplemented

    return operator


def _unary(name: str) -> Callable[[Any], Tensor]:
    operation = OPERATIONS[name]

    def operator(self: Any) -> Any:
        return defer(type(self), operation, (self,))

    return operator


def _in_place(name: str) -> Callable[..., Tensor]:
    def method(self: Any, *operands: Any, **options: Any) -> Any:
        return getattr(xp, name)(self, *operands, **options, out=self)

    method.__doc__ = f"`{name}`, written over this tensor, which is returned."
    return method


class Operators(Cell):
    __slots__ = ()

    __abs__ = _unary("abs")
    __invert__ = _unary("bitwise_invert")
    __neg__ = _unary("negative")
    __pos__ = _unary("positive")

    __eq__ = _binary("equal")  # type: ignore[assignment]
    __ne__ = _binary("not_equal")  # type: ignore[assignment]
    __lt__ = _binary("less")
    __le__ = _binary("less_equal")
    __gt__ = _binary("greater")
    __ge__ = _binary("greater_equal")

    __add__ = _binary("add")
    __radd__ = _binary("add", reflected=True)
    __iadd__ = _in_place("add")
    __sub__ = _binary("subtract")
    __rsub__ = _binary("subtract", reflected=True)
    __isub__ = _in_place("subtract")
    __mul__ = _binary("multiply")
    __rmul__ = _binary("multiply", reflected=True)
    __imul__ = _in_place("multiply")
    __truediv__ = _binary("divide")
    __rtruediv__ = _binary("divide", reflected=True)
    __itruediv__ = _in_place("divide")
    __floordiv__ = _binary("floor_divide")
    __rfloordiv__ = _binary("floor_divide", reflected=True)
    __ifloordiv__ = _in_place("floor_divide")
    __mod__ = _binary("remainder")
    __rmod__ = _binary("remainder", reflected=True)
    __imod__ = _in_place("remainder")
    __pow__ = _binary("pow")
    __rpow__ = _binary("pow", reflected=True)
    __ipow__ = _in_place("pow")
    __and__ = _binary("bitwise_and")
    __rand__ = _binary("bitwise_and", reflected=True)
    __iand__ = _in_place("bitwise_and")
    __or__ = _binary("bitwise_or")
    __ror__ = _binary("bitwise_or", reflected=True)
    __ior__ = _in_place("bitwise_or")
    __xor__ = _binary("bitwise_xor")
    __rxor__ = _binary("bitwise_xor", reflected=True)
    __ixor__ = _in_place("bitwise_xor")
    __lshift__ = _binary("bitwise_left_shift")
    __rlshift__ = _binary("bitwise_left_shift", reflected=True)
    __ilshift__ = _in_place("bitwise_left_shift")
    __rshift__ = _binary("bitwise_right_shift")
    __rrshift__ = _binary("bitwise_right_shift", reflected=True)
    __irshift__ = _in_place("bitwise_right_shift")

    abs_ = _in_place("abs")
    acos_ = _in_place("acos")
    add_ = _in_place("add")
    asin_ = _in_place("asin")
    atan_ = _in_place("atan")
    atan2_ = _in_place("atan2")
    ceil_ = _in_place("ceil")
    clip_ = _in_place("clip")
    cos_ = _in_place("cos")
    cosh_ = _in_place("cosh")
    divide_ = _in_place("divide")
    exp_ = _in_place("exp")
    floor_ = _in_place("floor")
    log_ = _in_place("log")
    log1p_ = _in_place("log1p")
    maximum_ = _in_place("maximum")
    minimum_ = _in_place("minimum")
    multiply_ = _in_place("multiply")
    negative_ = _in_place("negative")
    pow_ = _in_place("pow")
    reciprocal_ = _in_place("reciprocal")
    round_ = _in_place("round")
    sigmoid_ = _in_place("sigmoid")
    sign_ = _in_place("sign")
    sin_ = _in_place("sin")
    sinh_ = _in_place("sinh")
    sqrt_ = _in_place("sqrt")
    subtract_ = _in_place("subtract")
    tan_ = _in_place("tan")
    tanh_ = _in_place("tanh")
    addcdiv_ = _in_place("addcdiv")
    addcmul_ = _in_place("addcmul")
    addmm_ = _in_place("addmm")
    sub_, mul_, div_, neg_, clamp_ = subtract_, multiply_, divide_, negative_, clip_

    def __matmul__(self: Any, other: Any) -> Tensor:
        return xp.matmul(self, other) if isinstance(other, _ARRAY_LIKE) else NotImplemented

    def __rmatmul__(self: Any, other: Any) -> Tensor:
        return xp.matmul(other, self) if isinstance(other, _ARRAY_LIKE) else NotImplemented

    def __imatmul__(self: Any, other: Any) -> Tensor:
        product = xp.matmul(self, other)
        if product.shape != self.shape:
            raise ValueError(f"a product of shape {product.shape} cannot replace {self.shape}")
        return xp.positive(product, out=self)
