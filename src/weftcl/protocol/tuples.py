"""Named tuples that are quick to define. Type checkers see the standard ones.

The standard library compiles a constructor for each class, and a first build would wait for a
hundred of them. Here, all with the same number of fields share their code.
"""

from collections import namedtuple
from collections.abc import Iterable
from functools import cache
from types import FunctionType
from typing import TYPE_CHECKING, Any

__all__ = ["NamedTuple"]


@cache
def _template(count: int) -> Any:
    return namedtuple("Template", [f"field{n}" for n in range(count)])


class _TupleType(type):
    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> "_TupleType":
        kind: Any = super().__new__(cls, name, bases, {**body, "__slots__": ()})
        fields = kind._fields = tuple(kind.__annotations__)
        kind.__match_args__ = fields  # type: ignore[misc]
        defaults = kind._field_defaults = {each: body[each] for each in fields if each in body}
        if tuple(defaults) != fields[len(fields) - len(defaults) :]:
            raise TypeError(f"in {name}, a field without a default follows one that has one")
        template = _template(len(fields))
        for field, position in zip(fields, template._fields, strict=True):
            setattr(kind, field, getattr(template, position))
        code = template.__new__.__code__.replace(co_varnames=("_cls", *fields))
        kind.__new__ = FunctionType(
            code, template.__new__.__globals__, name, tuple(defaults.values())
        )
        made: _TupleType = kind
        return made


if TYPE_CHECKING:
    from typing import NamedTuple
else:

    class NamedTuple(tuple, metaclass=_TupleType):
        @classmethod
        def _make(cls, values: Iterable[Any]) -> "NamedTuple":
            return cls(*values)

        def _asdict(self) -> dict[str, Any]:
            return dict(zip(self._fields, self, strict=True))

        def _replace(self, /, **changes: Any) -> "NamedTuple":
            changed = tuple.__new__(type(self), map(changes.pop, self._fields, self))
            if changes:
                raise TypeError(f"{type(self).__name__} has no field {', '.join(changes)}")
            return changed

        def __getnewargs__(self) -> tuple[Any, ...]:
            return tuple(self)

        def __repr__(self) -> str:
            fields = ", ".join(map("{}={!r}".format, self._fields, self))
            return f"{type(self).__name__}({fields})"
