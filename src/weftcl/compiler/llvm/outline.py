"""Who refers to whom in a module, found without parsing instructions: modules can be huge."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from weftcl.compiler.ir.parse import parse
from weftcl.compiler.ir.values import Function, Global
from weftcl.compiler.llvm.pattern import Pattern
from weftcl.compiler.llvm.strings import unescape

SYMBOL = r'@(?:[-\w$.]+|"[^"]*")'
IMAGE_TYPES = {
    f"image{shape}{depth}_t"
    for shape in ("1d", "1d_array", "1d_buffer", "2d", "2d_array", "3d")
    for depth in ("", "_depth")
}
"""As the metadata of a kernel's arguments names them."""

_IN_CODE = re.compile(SYMBOL)
_SYMBOL_OR_STRING = re.compile(rf'({SYMBOL}|"[^"]*")')
_DATA = re.compile(rf"\n({SYMBOL}) = (.*)")
_ALLOCA = re.compile(r" = alloca (.*?)(?:, i\d+ \S+)?, align ")
_PLACE = re.compile(r".*!dbg !(\d+)")
_ITEM = re.compile(r'!"([^"]*)"|\bi32 (\d+)')
_HINTED_TYPE = Pattern(r"!\{(?:<(\d+) x )?(\w+)>? \w+, i32 (\d)\}", "!{")


class Outline:
    """Symbols are spelled as in the text, with their `@`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.module = parse(text, bodies=())
        self.functions = {f"@{name}": function for name, function in self.module.functions.items()}
        self.kernels = {
            unescape(function.name): symbol
            for symbol, function in self.functions.items()
            if "spir_kernel" in function.linkage and function.source
        }
        self.references: dict[str, list[str]] = {
            symbol: _symbols_in_data(definition) for symbol, definition in _DATA.findall(text)
        }
        for symbol, function in self.functions.items():
            self.references[symbol] = list(dict.fromkeys(_IN_CODE.findall(function.source)))

    def reachable(self, roots: Iterable[str]) -> list[str]:
        """The roots and all that they lead to, each after what it refers to (cycles aside)."""
        order = []
        seen = set()
        path: list[tuple[str, Iterator[str]]] = [("", iter(roots))]
        while path:
            for symbol in path[-1][1]:
                if symbol not in seen and symbol in self.references:
                    seen.add(symbol)
                    path.append((symbol, iter(self.references[symbol])))
                    break
            else:
                order.append(path.pop()[0])
        return order[:-1]

    def attached_items(self, function: Function, attachment: str) -> list[Any]:
        """The strings and numbers in a node that is attached to the function."""
        node = self.module.metadata.get(function.metadata.get(attachment, -1), "")
        return [int(number) if number else unescape(text) for text, number in _ITEM.findall(node)]

    def hinted_type(self, function: Function) -> tuple[str, str, bool] | None:
        """Of `vec_type_hint`: the number of elements or "", their type, and if it is signed."""
        node = self.module.metadata.get(function.metadata.get("vec_type_hint", -1), "")
        hint = _HINTED_TYPE.search(node)
        return hint and (hint[1] or "", hint[2], hint[3] != "0")

    def place_at(self, symbol: str, position: int) -> int:
        """The debug location of the instruction at a position in a function's body, or 0."""
        place = _PLACE.match(self.functions[symbol].source, position)
        return int(place[1]) if place else 0

    def place_of_use(self, user: str, used: str) -> int:
        body = self.functions[user].source if user in self.functions else ""
        use = re.search(rf"{re.escape(used)}(?![-\w$.])", body)
        return self.place_at(user, use.start()) if use else 0

    def frame_bytes(self, function: Function) -> int:
        """The size of a function's own private variables."""
        return sum(self._sizes[type] for type in _ALLOCA.findall(function.source))

    @functools.cached_property
    def _sizes(self) -> dict[str, int]:
        """The size of each allocated type, as that of a variable of the type."""
        types = list(set(_ALLOCA.findall(self.text)))
        variables = [f"@{n} = external global {type}" for n, type in enumerate(types)]
        sized = parse("\n".join([*self.module.type_definitions, *variables])).globals
        return {type: sized[f"@{n}"].value_type.size for n, type in enumerate(types)}


def _symbols_in_data(definition: str) -> list[str]:
    words = _SYMBOL_OR_STRING.findall(definition) if "@" in definition else ()
    return [word for word in dict.fromkeys(words) if word[0] == "@"]


def is_defined(variable: Global) -> bool:
    return not variable.definition.partition(" = ")[2].startswith(("external ", "extern_weak "))


def replace_symbols(text: str, replacements: Mapping[str, str]) -> str:
    """Strings stay as they are."""
    pieces = _SYMBOL_OR_STRING.split(text)
    pieces[1::2] = [replacements.get(word, word) for word in pieces[1::2]]
    return "".join(pieces)
