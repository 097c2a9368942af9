"""Write the constants of `weftcl.opencl` and `weftcl.protocol` as C++ headers."""

from collections.abc import Iterator, Mapping
from importlib import import_module

from weftcl import __version__, opencl
from weftcl.opencl import Names, vendor

_PROTOCOL_MODULES = (
    *("checks", "features", "grid", "launch"),
    *("messages", "printf", "profile", "spirv"),
)
_SIGNED_GROUPS = (opencl.Status, opencl.ExecutionStatus, opencl.BuildStatus)


def opencl_header() -> Iterator[str]:
    """Each constant under its name in C. `name_of_status` and the like give that name back."""
    yield '#pragma once\n#include "support/cl_types.h"\nnamespace weftcl {'
    yield f'inline constexpr char VERSION[] = "{__version__}";'
    groups = [each for each in (vars(opencl) | vars(vendor)).values() if _is_group(each)]
    seen = set()
    for group in groups:
        c_type = "cl_int" if group in _SIGNED_GROUPS else "cl_uint"
        for member, value in group.members().items():
            if (name := group.c_name(member)) not in seen:
                seen.add(name)
                wide_enough = "cl_ulong" if value >= 2**32 else c_type
                yield f"inline constexpr {wide_enough} {name} = {value};"
    yield "struct Named { int64_t value; const char* name; };\nnamespace names {"
    for group in groups:
        rows = (f'{{{value}, "{group.c_name(name)}"}}' for name, value in group.members().items())
        yield f"inline constexpr Named {group.__name__}[] = {{{', '.join(rows)}}};"
    yield "}\n}"


def layouts_header() -> Iterator[str]:
    """The numbers, strings and tuples of each module, in a namespace of its name."""
    yield '#pragma once\n#include "support/basics.h"'
    for module in _PROTOCOL_MODULES:
        yield f"namespace weftcl::protocol::{module} {{"
        declared: set[type] = set()
        for name, value in vars(import_module(f"weftcl.protocol.{module}")).items():
            if name.isupper() and not name.startswith("_") and name != "NULL":
                yield from _define(name, value, declared)
        yield "}"


def _is_group(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Names) and value is not Names


def _define(name: str, value: object, declared: set[type]) -> Iterator[str]:
    if fields := getattr(value, "_fields", None):
        for field in fields:
            yield from _define(f"{name}_{field}", getattr(value, field), declared)
        if type(value) not in declared:
            declared.add(type(value))
            members = "".join(f"{_field_type(getattr(value, each))} {each}; " for each in fields)
            yield f"struct {type(value).__name__} {{ {members}}};"
        parts = ", ".join(f"{name}_{field}" for field in fields)
        yield f"inline constexpr {type(value).__name__} {name}{{{parts}}};"
    elif c_type := _type_of(value):
        yield f"inline constexpr {c_type} {name} = {_literal(value)};"


def _type_of(value: object) -> str | None:
    """None for what only Python can use."""
    if isinstance(value, Mapping):
        value = tuple(value.items())
    if isinstance(value, int):
        return "bool" if isinstance(value, bool) else "int64_t" if value < 0 else "uint64_t"
    if isinstance(value, str):
        return "std::string_view"
    if not isinstance(value, tuple):
        return None
    types = [_type_of(item) for item in value]
    if None in types:
        return None
    if len(set(types)) == 1:
        return f"std::array<{types[0]}, {len(value)}>"
    return f"std::pair<{types[0]}, {types[1]}>" if len(types) == 2 else None


def _field_type(value: object) -> str | None:
    if isinstance(value, Mapping):
        value = tuple(value.items())
    return f"std::span<const {_type_of(value[0])}>" if isinstance(value, tuple) else _type_of(value)


def _literal(value: object) -> str:
    if isinstance(value, Mapping):
        value = tuple(value.items())
    if isinstance(value, tuple):
        return f"{_type_of(value)}{{{', '.join(map(_literal, value))}}}"
    return f'"{value}"' if isinstance(value, str) else str(value).lower()
