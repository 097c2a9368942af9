"""Cut from a module what its kernels never reach, and the metadata of that.

Programs include large libraries of their own and use little of them. Only the text that stays is
searched, since a regular expression takes a second over a module of 20 MB.
"""

import functools
import re
from collections.abc import Iterable

from weftcl.compiler.llvm.outline import SYMBOL

_SYMBOL = re.compile(SYMBOL)
_NODE = re.compile(r"!\d+")


class Pieces:
    """A module as its variables, its functions and its nodes of metadata, each by its name."""

    def __init__(self, text: str) -> None:
        self._text = text
        code = text.partition("\n!0 = ")[0]  # LLVM prints the nodes last.
        self._first_node = len(code)
        preamble, *definitions = code.split("\ndefine ")
        self._heading: list[str] = []
        self._ending: list[str] = []
        self._variables: dict[str, str] = {}
        self._functions: dict[str, str] = {}
        self._kernels: list[str] = []
        self._read_lines(preamble)
        for piece in definitions:
            definition, _, following = piece.partition("\n}\n")
            symbol = _symbol_in(definition)
            self._functions[symbol] = f"\ndefine {definition}\n}}"
            if "spir_kernel " in definition[: definition.index(symbol)]:
                self._kernels.append(symbol)
            self._read_lines(following)
        self._entities = self._variables | self._functions

    @functools.cached_property
    def _nodes(self) -> dict[str, str]:
        lines = self._text[self._first_node :].split("\n")
        return {line[: line.index(" ")]: line for line in lines if line}

    def whole_program(self) -> str:
        """Variables stay, since the program's size counts them."""
        needed = _closure([*self._kernels, *self._variables], self._entities, _SYMBOL)
        return self._text if len(needed) == len(self._entities) else self._only(needed)

    def needed_by(self, symbol: str) -> str:
        return self._only(_closure([symbol], self._entities, _SYMBOL))

    def _only(self, needed: set[str]) -> str:
        kept = (entity for symbol, entity in self._entities.items() if symbol in needed)
        code = "\n".join([*self._heading, *kept, "", *self._ending])
        used = _closure(["!0", *_NODE.findall(code)], self._nodes, _NODE)
        return "\n".join([code, *(node for name, node in self._nodes.items() if name in used), ""])

    def _read_lines(self, text: str) -> None:
        for line in text.split("\n"):
            if line.startswith("@"):
                self._variables[_symbol_in(line)] = line
            elif line.startswith("declare "):
                self._functions[_symbol_in(line)] = line
            elif line.startswith(("attributes ", "!")):
                self._ending.append(line)
            elif line and not line.startswith("; Function Attrs"):
                self._heading.append(line)


def _symbol_in(entity: str) -> str:
    found = _SYMBOL.search(entity)
    assert found is not None
    return found[0]


def _closure(roots: Iterable[str], texts: dict[str, str], reference: re.Pattern[str]) -> set[str]:
    """The names of the texts that the roots lead to."""
    found: set[str] = set()
    while fresh := {name for name in roots if name in texts} - found:
        found |= fresh
        roots = reference.findall(" ".join(texts[name] for name in fresh))
    return found
