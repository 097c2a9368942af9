"""Kinds whose values are named constants: enumerations, lists of them, and bit fields."""

import re
import sys
from typing import Any

from weftcl.report.properties.kinds import Kind, unpack_array

Symbols = dict[int, tuple[str, ...]]
"""For each number: its CL_* name, clinfo's words for it, and other spellings that are read."""


class Vocabulary:
    """A number without a name is held in hexadecimal."""

    def __init__(self, symbols: Symbols) -> None:
        self.names = {number: spellings[0] for number, spellings in symbols.items()}
        self._numbers = {word: number for number, words in symbols.items() for word in words}
        self._words = {spellings[0]: spellings[1] for spellings in symbols.values()}

    def name(self, number: int) -> str:
        return self.names.get(number, f"{number:#x}")

    def words(self, name: str) -> str:
        return self._words.get(name, name)

    def number(self, spelling: str) -> int:
        spelling = " ".join(spelling.split())
        if spelling in self._numbers:
            return self._numbers[spelling]
        match = re.fullmatch(r"(?:(?:by )?<unknown> \()?(0x[0-9a-fA-F]{1,16}|0)\)?", spelling)
        if not match:
            raise ValueError(spelling)
        return int(match[1], 16)

    def numbers(self, text: str) -> list[int]:
        return [self.number(word) for word in re.split(r"[,|]", text) if word.strip()]

    def spellings(self) -> list[str]:
        return list(self._numbers)


class Choice(Kind[str]):
    size = 4

    def __init__(self, symbols: Symbols) -> None:
        self._vocabulary = Vocabulary(symbols)

    def decode(self, data: bytes) -> str:
        return self._vocabulary.name(int.from_bytes(data, sys.byteorder))

    def parse(self, text: str) -> str:
        return self._vocabulary.name(self._vocabulary.number(text))

    def human(self, value: str) -> str:
        return self._vocabulary.words(value)


class Choices(Kind[list[str]]):
    """An array of constants, each of the struct module's type `code`."""

    def __init__(self, code: str, symbols: Symbols) -> None:
        self._code = code
        self.vocabulary = Vocabulary(symbols)

    def decode(self, data: bytes) -> list[str]:
        return [self.vocabulary.name(number) for number in unpack_array(self._code, data)]

    def parse(self, text: str) -> list[str]:
        return [self.vocabulary.name(number) for number in self.vocabulary.numbers(text)]

    def raw(self, value: list[str]) -> str:
        return " | ".join(value)

    def human(self, value: list[str]) -> str:
        return ", ".join(map(self.vocabulary.words, value))


class Bits(Choices):
    """A bit field, held as the names of its set bits. `key` names them in clinfo's JSON."""

    size = 8

    def __init__(self, key: str, symbols: Symbols) -> None:
        super().__init__("Q", symbols)
        self._key = key

    def decode(self, data: bytes) -> list[str]:
        return self._names(int.from_bytes(data, sys.byteorder))

    def parse(self, text: str) -> list[str]:
        return self._names(self._mask(text))

    def json(self, value: list[str]) -> Any:
        return {"raw": self._mask(self.raw(value)), self._key: value}

    def _mask(self, text: str) -> int:
        mask = 0
        for bits in self.vocabulary.numbers(text):
            mask |= bits
        return mask

    def _names(self, mask: int) -> list[str]:
        known = self.vocabulary.names
        unknown = mask & ~sum(known)
        names = [name for bit, name in known.items() if mask & bit]
        return [*names, f"{unknown:#x}"] if unknown else names


class Switches(Kind[dict[str, bool]]):
    """A bit field that the human form gives as a Yes or No line for each bit.

    It is held as a mapping, because a cut or older report states only some of the bits. Those in
    `ignored` have no meaning for the property: they are kept only where a paste states them.
    """

    size = 8

    def __init__(self, key: str, symbols: Symbols, ignored: int = 0) -> None:
        self.bits = Bits(key, symbols)
        self._ignored = ignored
        self._always = [spellings[0] for bit, spellings in symbols.items() if not bit & ignored]

    def decode(self, data: bytes) -> dict[str, bool]:
        mask = int.from_bytes(data, sys.byteorder) & ~self._ignored
        return self.parse(f"{mask:#x}")

    def parse(self, text: str) -> dict[str, bool]:
        return dict.fromkeys(self._always, False) | dict.fromkeys(self.bits.parse(text), True)

    def raw(self, value: dict[str, bool]) -> str:
        return self.bits.raw([name for name, is_set in value.items() if is_set])

    def json(self, value: dict[str, bool]) -> Any:
        return self.bits.json([name for name, is_set in value.items() if is_set])
