"""A Python number whose uses are followed, so that a recorded step can be replayed with another."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from weftcl.tensor._dtypes import DType
from weftcl.tensor._engine.expression import Scalar

Formula = Callable[[Sequence[Any]], Any]  # of the numbers among a step's arguments

_NUMBERS = (int, float, complex, np.number)
_LONGEST_FORMULA = 128


class Uses:
    """What one recording did with its variables."""

    def __init__(self) -> None:
        self.is_open = True
        self.followed: set[int] = set()  # which of the step's numbers are variables
        self.conditions: list[tuple[Formula, Any]] = []  # what the step saw, and so depends on
        self.scalars: dict[int, tuple[Any, Formula]] = {}  # by the id of a kernel's argument


class Variable:
    """Arithmetic gives another variable. Any other use gives a plain value, and notes it."""

    __slots__ = ("formula", "length", "number", "uses")

    def __init__(self, number: Any, formula: Formula, uses: Uses, length: int = 1) -> None:
        self.length = length  # of the formula, in operations
        self.number = number
        self.formula = formula
        self.uses = uses

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.number)

    def as_scalar(self, dtype: DType) -> Scalar:
        # NumPy has only two booleans, so their identity says nothing of their origin.
        scalar = Scalar(dtype, self.observed(bool) if dtype.kind == "b" else self.number)
        if dtype.kind != "b" and self.uses.is_open:
            formula, convert = self.formula, dtype.type
            self.uses.scalars[id(scalar.number)] = scalar.number, lambda a: convert(formula(a))
        return scalar

    def observed(self, function: Callable[..., Any] = operator.pos, *others: Any) -> Any:
        result, formula = _applied(function, (self, *others))
        if self.uses.is_open:
            self.uses.conditions.append((formula, result))
        return result

    def __getattr__(self, name: str) -> Any:
        getattr(self.number, name)  # a probe for something that numbers lack observes nothing
        return getattr(self.observed(), name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self.observed(), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return getattr(ufunc, method)(*map(plain, inputs), **options)


def plain(value: Any) -> Any:
    return value.observed() if type(value) is Variable else value


def _applied(function: Callable[..., Any], operands: Sequence[Any]) -> tuple[Any, Formula]:
    result = function(*[each.number if type(each) is Variable else each for each in operands])
    parts = [(each.formula, None) if type(each) is Variable else (None, each) for each in operands]
    if len(parts) == 2:  # Each replay runs these, so the commonest case gets a short path.
        (first, left), (second, right) = parts
        return result, lambda a: function(
            first(a) if first else left, second(a) if second else right
        )
    return result, lambda a: function(*[part(a) if part else fixed for part, fixed in parts])


def _arithmetic(function: Callable[..., Any], *, is_reflected: bool = False) -> Any:
    def method(self: Variable, *others: Any) -> Any:
        if not all(isinstance(each, _NUMBERS) for each in others):
            return NotImplemented
        operands = (*others, self) if is_reflected else (self, *others)
        length = 1 + sum(each.length for each in operands if type(each) is Variable)
        result = Variable(*_applied(function, operands), self.uses, length)
        if length > _LONGEST_FORMULA or not self.uses.is_open:
            return result.observed()
        if function is operator.pow:  # the one operation whose type depends on the values
            result.observed(type)
        return result

    return method


def _comparison(function: Callable[..., Any]) -> Any:
    def method(self: Variable, other: Any) -> Any:
        return self.observed(function, other) if isinstance(other, _NUMBERS) else NotImplemented

    return method


def _observation(function: Callable[..., Any]) -> Any:
    return lambda self, *others: self.observed(function, *others)


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "neg", "pos", "abs"):
    setattr(Variable, f"__{_name}__", _arithmetic(getattr(operator, _name)))
for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    setattr(Variable, f"__r{_name}__", _arithmetic(getattr(operator, _name), is_reflected=True))
for _name in ("and", "or", "xor", "lshift", "rshift"):
    _function = getattr(operator, f"__{_name}__")
    setattr(Variable, f"__{_name}__", _arithmetic(_function))
    setattr(Variable, f"__r{_name}__", _arithmetic(_function, is_reflected=True))
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    setattr(Variable, f"__{_name}__", _comparison(getattr(operator, _name)))
for _function in (
    *(bool, int, float, complex, str, repr, format, hash, round, divmod),
    *(operator.index, operator.invert, math.floor, math.ceil, math.trunc),
):
    setattr(Variable, f"__{_function.__name__}__", _observation(_function))
Variable.__rdivmod__ = _observation(lambda own, other: divmod(other, own))  # type: ignore[attr-defined]
