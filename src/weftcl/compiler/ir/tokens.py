"""A cursor over one line of LLVM text, which reads types and attributes."""

import re
from collections.abc import Callable

from weftcl.compiler.ir import types
from weftcl.compiler.ir.types import Type

_TOKEN = re.compile(r'[%@c]?"[^"]*"|[%@!#]?[-\w.$+]+|\S')
_SIMPLE: dict[str, Type] = {
    type.text: type
    for type in (
        *(types.VOID, types.HALF, types.FLOAT, types.DOUBLE),
        *(types.I1, types.I8, types.I16, types.I32, types.I64),
    )
}


class ParseError(Exception):
    """The text is LLVM IR that we have no form for."""


class Tokens:
    __slots__ = ("_named_type", "at", "words")

    def __init__(self, line: str, named_type: Callable[[str], Type]) -> None:
        self.words: list[str] = _TOKEN.findall(line)
        self.words.append("")
        self.at = 0
        self._named_type = named_type

    def peek(self) -> str:
        return self.words[self.at]

    def take(self) -> str:
        self.at += 1
        return self.words[self.at - 1]

    def accept(self, word: str) -> bool:
        if self.words[self.at] != word:
            return False
        self.at += 1
        return True

    def take_while(self, allowed: frozenset[str]) -> list[str]:
        start = self.at
        while self.words[self.at] in allowed:
            self.at += 1
        return self.words[start : self.at]

    def skip_parentheses(self) -> None:
        depth = 0
        while depth or self.peek() == "(":
            word = self.take()
            depth += (word == "(") - (word == ")")
            if not depth:
                return

    def address_space(self) -> int:
        if not self.accept("addrspace"):
            return 0
        self.at += 3
        return int(self.words[self.at - 2])

    def at_type(self) -> bool:
        word = self.peek()
        return (
            word in _SIMPLE
            or word in ("ptr", "target", "<", "[", "{")
            or word[0] == "%"
            or (word[0] == "i" and word[1:].isdigit())
        )

    def skip_to_type(self) -> list[str]:
        """Pass over keywords and attributes, and return their names."""
        skipped = []
        while not self.at_type():
            skipped.append(self.take())
            self.skip_parentheses()
        return skipped

    def type(self, name: str = "") -> Type:
        """Read a type. If it is a struct, it prints as `name`."""
        word = self.take()
        if word in _SIMPLE:
            return _SIMPLE[word]
        if word == "ptr":
            return types.pointer(self.address_space())
        if word == "target":  # An image, sampler or event.
            self.skip_parentheses()
            return types.PTR
        if word == "{" or (word == "<" and self.accept("{")):
            fields = []
            while not self.accept("}"):
                fields.append(self.type())
                self.accept(",")
            packed = word == "<" and self.accept(">")
            return types.StructType(fields, packed, name)
        if word in ("<", "["):
            count = int(self.take())
            self.take()
            element = self.type()
            self.take()
            return (types.vector if word == "<" else types.ArrayType)(element, count)
        if word == "opaque":
            return types.StructType([], name=name)
        if word[:1] == "%":
            return self._named_type(word)
        if word[:1] == "i" and word[1:].isdigit():
            return types.integer(int(word[1:]))
        raise ParseError(f"unknown type {word!r}")
