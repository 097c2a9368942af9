"""Write the named tuples of `weftcl.protocol` as C++ structures, which `client/wire.h` encodes."""

from collections.abc import Iterator
from importlib import import_module
from types import ModuleType, NoneType
from typing import Any, Literal, get_args, get_origin

_MODULES = ("kernel", "program", "messages", "check_messages", "profile")
_SCALARS = {bool: "bool", int: "uint64_t", str: "std::string", bytes: "Blob"}
_RESERVED = {"default", "private", "register", "restrict", "volatile"}


def header() -> Iterator[str]:
    yield '#pragma once\n#include "support/basics.h"\nnamespace weftcl::protocol {'
    yield "using weftcl::Size;"
    yield "/// Python's `bytes`, where a plain string is its `str`."
    yield "struct Blob : std::string { using std::string::string; Blob() = default;"
    yield "    Blob(std::string text) : std::string(std::move(text)) {} };"
    modules = [import_module(f"weftcl.protocol.{name}") for name in _MODULES]
    writer = _Writer(modules)
    for module in modules:
        for value in vars(module).values():
            if hasattr(value, "_fields") and isinstance(value, type):
                writer.type_of(value)
    yield from writer.lines
    yield "}"


class _Writer:
    """Declares each type before its first use."""

    def __init__(self, modules: list[ModuleType]) -> None:
        self.lines: list[str] = []
        self._declared: set[Any] = set()
        self._aliases = {
            value: name
            for module in modules
            for name, value in vars(module).items()
            if get_origin(value) is Literal
        }

    def type_of(self, hint: Any, field: str = "") -> str:
        inner = get_args(hint)
        if hint in _SCALARS:
            return _SCALARS[hint]
        if hasattr(hint, "_fields"):
            return self._structure(hint)
        if get_origin(hint) is Literal:
            return self._enumeration(hint, field)
        if NoneType in inner:
            return f"std::optional<{self.type_of(inner[0], field)}>"
        if inner[-1] is ...:
            return f"std::vector<{self.type_of(inner[0], field)}>"
        items = [self.type_of(item, field) for item in inner]
        if len(set(items)) == 1:
            return f"std::array<{items[0]}, {len(items)}>"
        return f"std::tuple<{', '.join(items)}>"

    def _structure(self, kind: Any) -> str:
        name: str = kind.__name__
        if kind not in self._declared:
            self._declared.add(kind)
            members = [self._member(kind, field) for field in kind._fields]
            tied = f"return std::tie({', '.join(map(_identifier, kind._fields))});"
            self.lines += [
                f"struct {name} {{",
                *members,
                f'    static constexpr std::string_view NAME = "{name}";',
                f"    auto fields() {{ {tied} }}",
                f"    auto fields() const {{ {tied} }}",
                f"    bool operator==(const {name}&) const = default;",
                "};",
            ]
        return name

    def _member(self, kind: Any, field: str) -> str:
        hint, default = kind.__annotations__[field], kind._field_defaults.get(field)
        c_type = self.type_of(hint, field)
        value = ""
        if get_origin(hint) is Literal and default is not None:
            value = f"{c_type}::{_identifier(default)}"
        elif isinstance(default, int):
            value = str(default).lower()
        elif isinstance(default, str) and default:
            value = f'"{default}"'
        return f"    {c_type} {_identifier(field)}{{{value}}};"

    def _enumeration(self, hint: Any, field: str) -> str:
        name = self._aliases.get(hint) or field.title().replace("_", "")
        if hint not in self._declared:
            self._declared.add(hint)
            words = get_args(hint)
            quoted = ", ".join(f'"{word}"' for word in words)
            self.lines += [
                f"enum class {name} : uint8_t {{ {', '.join(map(_identifier, words))} }};",
                f"constexpr std::array<std::string_view, {len(words)}> words_of({name}) {{",
                f"    return {{{quoted}}};",
                "}",
            ]
        return name


def _identifier(word: str) -> str:
    return f"{word}_" if word in _RESERVED else word or "none"
