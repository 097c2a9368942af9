"""All that a step can reach besides its arguments: globals, closures and attributes.

A replay skips the step's Python. That is right only if the Python would see the same values again,
and changes nothing but tensors. So whatever cannot be inspected here is refused.
"""

import builtins
import dis
import enum
import functools
import types
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from weftcl.tensor._runtime.runtime import Device
from weftcl.tensor._scalar_types import ScalarType
from weftcl.tensor._tensor import Tensor

Getter = Callable[[], Any]

CONSTANTS = (
    *(type(None), type(...), bool, int, float, complex, str, bytes, range),
    *(np.generic, np.dtype, enum.Enum, Device, ScalarType),
)

_MOST_CHECKS = 2048
_MOST_ARRAY_BYTES = 1 << 20
_MISSING = object()
_HEAP_TYPE = 1 << 9  # the flag of classes that a `class` statement makes
_PURE_BUILTINS = {
    *("abs", "all", "any", "bool", "callable", "complex", "dict", "divmod", "enumerate", "filter"),
    *("float", "format", "frozenset", "hasattr", "int", "isinstance", "issubclass", "iter", "len"),
    *("list", "map", "max", "min", "next", "object", "pow", "range", "repr", "reversed", "round"),
    *("set", "slice", "sorted", "str", "sum", "super", "tuple", "zip"),
}
_PURE_MODULES = (
    "cmath",
    "functools",
    "_functools",
    "itertools",
    "math",
    "numpy",
    "_operator",
    "operator",
)
_IMPURE_IN_THOSE = (
    "load",
    "save",
    "fromfile",
    "genfromtxt",
    "memmap",
    "set",
    "attrgetter",
    "methodcaller",
)
_GENERATED = (  # for dataclasses and named tuples
    *("__repr__", "__eq__", "__hash__", "__setattr__", "__delattr__", "__getnewargs__"),
    *("__replace__", "__getstate__", "__setstate__"),
)
_REFLECTION = {"__dict__", "__globals__", "__closure__", "__getattribute__", "__subclasses__"}


class Unreplayable(Exception):
    """Why a step must run plainly."""


class _Names(NamedTuple):
    globals: frozenset[str]
    attributes: frozenset[str]


class Surroundings:
    """A snapshot. `tensors` gives the tensors found, which may be other ones in each call."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self._checks: list[tuple[Getter, Any]] = []
        self._tensors: list[Getter] = []
        self._seen: dict[int, Any] = {}
        self._classes: set[type] = set()
        self._attributes: set[str] = set()
        self._namespaces: list[tuple[Any, bool, set[str]]] = []  # (names, are checked, visited)
        for root in roots:
            self._inspect(root)
        # An object's attribute matters only if some code names it, and may lead to more code.
        while waiting := [
            (names, name, is_checked, visited)
            for names, is_checked, visited in self._namespaces
            for name in (names.keys() & self._attributes) - visited
        ]:
            for names, name, is_checked, visited in waiting:
                visited.add(name)
                if is_checked:
                    self._follow(functools.partial(names.get, name, _MISSING))
                else:
                    self._inspect(names[name])

    def tensors(self) -> list[Tensor] | None:
        """None if anything else has changed."""
        try:
            for getter, expected in self._checks:
                if (value := getter()) is not expected and not is_same(value, expected):
                    return None
            tensors = [getter() for getter in self._tensors]
        except (LookupError, TypeError, ValueError):
            return None
        return tensors if all(type(each) is Tensor for each in tensors) else None

    def _check(self, getter: Getter) -> None:
        self._checks.append((getter, getter()))
        if len(self._checks) > _MOST_CHECKS:
            raise Unreplayable("it can reach too many Python objects")

    def _follow(self, getter: Getter, depth: int = 0) -> None:
        """Tensors and plain containers may be replaced by others of their kind."""
        value = getter()
        if type(value) is Tensor:
            self._tensors.append(getter)
        elif type(value) in (list, tuple, dict) or _is_named_tuple(value):
            if depth > 16 or len(value) > _MOST_CHECKS:
                raise Unreplayable("it can reach too many Python objects")
            self._check(lambda: type(getter()))
            self._check(lambda: tuple(getter()) if type(value) is dict else len(getter()))
            self._watch_classes(type(value))
            for key in value if type(value) is dict else range(len(value)):
                self._follow(functools.partial(_item, getter, key), depth + 1)
        else:
            self._check(getter)
            self._inspect(value)

    def _inspect(self, value: Any) -> None:
        if isinstance(value, CONSTANTS) or value is _MISSING or id(value) in self._seen:
            return
        self._seen[id(value)] = value
        if isinstance(value, types.FunctionType) and hasattr(value, "_step"):
            self._inspect(value._step)
        elif isinstance(value, types.ModuleType):
            if not value.__name__.startswith(Tensor.__module__):
                self._watch(
                    vars(value), is_checked=value.__name__.partition(".")[0] not in _PURE_MODULES
                )
        elif (
            isinstance(value, np.ndarray)
            and value.nbytes <= _MOST_ARRAY_BYTES
            and not value.dtype.hasobject
        ):
            self._check(lambda: (value.shape, value.tobytes()))
        elif (parts := _parts(value)) is not None:
            self._follow(lambda: parts)
        elif isinstance(value, set | frozenset):
            self._follow(lambda: tuple(value))
        elif _is_pure(value):
            return
        elif isinstance(value, types.FunctionType):
            self._inspect_function(value)
        elif isinstance(value, type) and _is_plain_class(value):
            self._watch_classes(value)
            self._attributes |= {"__init__", "__post_init__"}  # The step may make an instance.
        elif _is_plain_class(type(value)):
            self._inspect_object(value)
        else:
            raise Unreplayable(f"it uses {getattr(value, '__name__', type(value).__name__)}")

    def _inspect_function(self, function: types.FunctionType) -> None:
        names = _names_in(function.__code__)
        self._attributes |= names.attributes
        for name in names.globals:
            if name in function.__globals__ or not hasattr(builtins, name):
                self._follow(functools.partial(function.__globals__.get, name, _MISSING))
            else:
                self._inspect(getattr(builtins, name))
        for cell in function.__closure__ or ():
            self._follow(functools.partial(_contents, cell))
        if function.__defaults__ or function.__kwdefaults__:
            self._follow(lambda: (function.__defaults__, function.__kwdefaults__))
        self._watch(vars(function), is_checked=True, has_fixed_names=False)

    def _inspect_object(self, value: Any) -> None:
        self._watch_classes(type(value))
        if hasattr(value, "__dict__"):
            self._watch(vars(value), is_checked=True)
        for base in type(value).__mro__:
            for name, member in vars(base).items():
                if isinstance(member, types.MemberDescriptorType) and name != "__dict__":
                    self._follow(functools.partial(getattr, value, name, _MISSING))

    def _watch_classes(self, kind: type) -> None:
        for base in kind.__mro__:
            is_users = base.__flags__ & _HEAP_TYPE and base.__module__ not in ("abc", "typing")
            if is_users and base not in self._classes:
                self._classes.add(base)
                self._watch_class(base)

    def _watch_class(self, kind: type) -> None:
        self._watch(vars(kind), is_checked=True, has_fixed_names=False)
        # Operators call special methods that no code names.
        is_generated = hasattr(kind, "__dataclass_fields__") or issubclass(kind, tuple)
        for name, member in vars(kind).items():
            is_special = name.startswith("__") and isinstance(member, types.FunctionType)
            if is_special and not (is_generated and name in _GENERATED) and name != "__init__":
                self._inspect(member)

    def _watch(self, names: Any, *, is_checked: bool, has_fixed_names: bool = True) -> None:
        if is_checked and has_fixed_names:
            self._check(names.__len__)
        self._namespaces.append((names, is_checked, set()))


def is_same(value: Any, expected: Any) -> bool:
    """For values that are not the same object. The two zeros differ."""
    if type(value) is not type(expected):
        return False
    if type(value) is tuple:
        pairs = zip(value, expected, strict=False)
        return len(value) == len(expected) and all(a is b or is_same(a, b) for a, b in pairs)
    if isinstance(value, complex | np.complexfloating) or (
        isinstance(value, float | np.floating) and not value
    ):
        return repr(value) == repr(expected)
    return isinstance(value, CONSTANTS) and bool(value == expected)


def _item(getter: Getter, key: Any) -> Any:
    return getter()[key]


def _contents(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return _MISSING


def _parts(value: Any) -> tuple[Any, ...] | None:
    """What an immutable wrapper holds."""
    if isinstance(value, types.MethodType):
        return value.__func__, value.__self__
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if isinstance(value, property):
        return value.fget, value.fset
    if isinstance(value, staticmethod | classmethod):
        return (value.__func__,)
    if isinstance(value, slice):
        return value.start, value.stop, value.step
    is_field = (
        isinstance(value, types.MemberDescriptorType) or type(value).__name__ == "_tuplegetter"
    )
    return () if is_field else None


def _is_named_tuple(value: Any) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")


def _is_plain_class(kind: type) -> bool:
    """Whether all its state and behaviour are in Python's dictionaries, where they can be seen."""
    return all(
        base in (object, tuple, types.SimpleNamespace)
        or (
            base.__flags__ & _HEAP_TYPE
            and "__module__" in vars(base)
            and not _has_native_methods(base)
        )
        for base in kind.__mro__
    )


def _has_native_methods(kind: type) -> bool:
    native = (types.MethodDescriptorType, types.WrapperDescriptorType, types.BuiltinFunctionType)
    return any(
        isinstance(member, native)
        or (callable(member) and type(member).__module__.startswith(("_cython", "nanobind")))
        for member in vars(kind).values()
    )


def _is_pure(value: Any) -> bool:
    """Whether it is a function or class that depends only on its arguments, or is ours."""
    if isinstance(value, np.ufunc) or value is np.s_ or value is np.r_ or value is np.c_:
        return True
    if isinstance(value, type) and issubclass(value, BaseException):
        return True
    module, name = getattr(value, "__module__", None) or "", getattr(value, "__name__", "")
    if module.startswith(Tensor.__module__):
        return callable(value)
    if module == "builtins":
        return name in _PURE_BUILTINS
    return (
        callable(value)
        and module.partition(".")[0] in _PURE_MODULES
        and bool(name)
        and "random" not in module
        and not name.startswith(_IMPURE_IN_THOSE)
    )


@functools.lru_cache(maxsize=1024)
def _names_in(code: types.CodeType) -> _Names:
    instructions = list(dis.get_instructions(code))
    if any(each.opname == "IMPORT_NAME" for each in instructions) or _REFLECTION & {*code.co_names}:
        raise Unreplayable(f"{code.co_name} imports modules or looks into namespaces")
    found = {each.argval for each in instructions if each.opname.endswith(("_GLOBAL", "_NAME"))}
    attributes = set(code.co_names)
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            found |= _names_in(inner).globals
            attributes |= _names_in(inner).attributes
    return _Names(frozenset(found), frozenset(attributes))
