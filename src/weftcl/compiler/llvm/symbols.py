"""The names of a module's functions, read from their first lines alone."""

import re
from collections.abc import Container

from weftcl.protocol.tuples import NamedTuple

BLOCK = "@__weft_variables"
"""The one external variable into which those at program scope are gathered."""
KERNEL_BODY = "__clang_ocl_kern_imp_"
"""A kernel calls a function whose name is its own with this in front."""

_HEADER = re.compile(r'\n(define|declare) ([^@\n]*)@([-\w$.]+|"[^"]*")')
_MANGLED = re.compile(r"_ZL?(\d+)(.*)")


class Functions(NamedTuple):
    """Names as they are spelled after the `@`."""

    kernels: set[str]
    defined: set[str]
    inline_only: set[str]
    """With a body that C99 does not count as a definition."""
    declared: set[str]


def function_symbols(text: str) -> Functions:
    found = Functions(set(), set(), set(), set())
    for verb, keywords, name in _HEADER.findall(text):
        if verb == "declare":
            found.declared.add(name)
        elif "spir_kernel" in keywords:
            found.kernels.add(name)
        elif "available_externally" in keywords:
            found.inline_only.add(name)
        else:
            found.defined.add(name)
    return found


def source_name(name: str) -> str:
    name = name.removeprefix(KERNEL_BODY)
    mangled = _MANGLED.match(name)
    return mangled[2][: int(mangled[1])] if mangled else name


def make_weak(text: str, names: Container[str]) -> str:
    """Let other modules define these functions too, and have the others define `extern inline`."""

    def weaken(header: re.Match[str]) -> str:
        verb, keywords, name = header.groups()
        if verb != "define" or "internal" in keywords:
            return header[0]
        if name in names or "available_externally" in keywords:
            return f"\ndefine weak_odr {keywords.removeprefix('available_externally ')}@{name}"
        return header[0]

    return _HEADER.sub(weaken, text)
