"""Pieces of LLVM's syntax, for the edits that are made to a module's text before LLVM optimizes it.

Parsing and printing such a module would take longer than all of LLVM's work on it, and would lose
its attributes and metadata.
"""

import re
from collections.abc import Callable

NAME = r'%(?:[-\w$.]+|"[^"]*")'
NUMERIC_TYPE = r"(?:\w+|<\d+ x \w+>)"
OPERAND = r"(?:splat \(.*?\)|<.*?>|[^,<\n]+)"
ATTACHMENTS = r"(?:, !.*)?$"

_FUNCTION = re.compile(r"\n(?:define|declare) ")
_LAST_WORD = re.compile(r"(\w+)>?$")
_LANES = re.compile(r"<(\d+) x ")


def edit_code(text: str, *edits: Callable[[str], str]) -> str:
    """Apply the edits to the functions, and so leave alone the strings in data and metadata."""
    first = _FUNCTION.search(text)
    if first is None:
        return text
    start = first.start()
    end = text.find("\n!", start)
    code, tail = (text[start:], "") if end < 0 else (text[start:end], text[end:])
    for edit in edits:
        code = edit(code)
    return text[:start] + code + tail


def edit_functions(text: str, edit: Callable[[str], str]) -> str:
    """Apply an edit to one function at a time, since each has its own names for values."""
    return "\ndefine ".join(map(edit, text.split("\ndefine ")))


def temporary(match: re.Match[str], purpose: str) -> str:
    """A name for a new value, which no other match and no earlier edit has used."""
    return f"%{purpose}.{len(match.string)}.{match.start()}"


def element_of(type: str) -> str:
    found = _LAST_WORD.search(type)
    assert found is not None
    return found[1]


def lanes_of(type: str) -> int:
    """0 for a scalar."""
    found = _LANES.match(type)
    return int(found[1]) if found else 0


def number(type: str, value: object) -> str:
    """A constant of a scalar or vector type."""
    return f"splat ({element_of(type)} {value})" if lanes_of(type) else str(value)
