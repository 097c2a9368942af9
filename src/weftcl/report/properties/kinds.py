"""Kinds of value: how each comes from a driver, is printed in each form, and is read back."""

import re
import struct
import sys
import time
from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

from weftcl.report.controls import printable

T = TypeVar("T")

NEXT_LINE = "\n" + " " * 50
"""Continues a value in its column."""

_SIZE_T = struct.calcsize("N")
_NUMBER = re.compile(r"(0x[0-9a-fA-F]{1,16}|[0-9]{1,20})(?:\s*[A-Za-z]{1,6})?(?:\s+\(.*)?")
_VERSION = r"\d{1,4}\.\d{1,4}\.\d{1,4}|0x[0-9a-f]{1,8}|0"


class Kind(ABC, Generic[T]):
    size: int | None = None
    """The bytes that a query takes, or None if the driver must be asked."""
    continuation: str | None = None
    """A pattern for the lines without a label that belong to the value above them."""

    @abstractmethod
    def decode(self, data: bytes) -> T:
        """The value in a driver's answer."""

    @abstractmethod
    def parse(self, text: str) -> T:
        """The value in its human or raw spelling. Raises ValueError for any other text."""

    def raw(self, value: T) -> str:
        return str(value)

    def human(self, value: T) -> str:
        return self.raw(value)

    def json(self, value: T) -> Any:
        """The value as clinfo's JSON has it."""
        return value


def format_bytes(count: int) -> str:
    amount, prefixes = float(count), ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei", "Zi", "Yi"]
    while amount > 1024:
        amount /= 1024
        prefixes.pop(0)
    return f"{amount:.4g}{prefixes[0]}B"


def format_hex(number: int) -> str:
    """As C's %#x, which gives zero no prefix."""
    return f"{number:#x}" if number else "0"


def unpack_array(code: str, data: bytes) -> list[int]:
    whole = len(data) - len(data) % struct.calcsize(code)
    return [number for (number,) in struct.iter_unpack(code, data[:whole])]


class Text(Kind[str]):
    def __init__(self, continuation: str | None = None) -> None:
        self.continuation = continuation

    def decode(self, data: bytes) -> str:
        text = data.partition(b"\0")[0].decode(errors="replace")
        return printable(text).replace("\n", " ")

    def parse(self, text: str) -> str:
        return text


class Number(Kind[int]):
    def __init__(self, size: int, unit: str = "") -> None:
        self.size = size
        self._unit = unit

    def decode(self, data: bytes) -> int:
        return int.from_bytes(data, sys.byteorder)

    def parse(self, text: str) -> int:
        match = _NUMBER.fullmatch(text)
        if not match:
            raise ValueError(text)
        return int(match[1], 16 if match[1].startswith("0x") else 10)

    def human(self, value: int) -> str:
        return self.raw(value) + self._unit


class Hex(Number):
    def raw(self, value: int) -> str:
        return format_hex(value)


class Memory(Number):
    def human(self, value: int) -> str:
        return f"{value} ({format_bytes(value)})" if value > 1024 else str(value)


class BitCount(Number):
    def human(self, value: int) -> str:
        return f"{value} bits ({value // 8} bytes)"


class Timestamp(Number):
    def human(self, value: int) -> str:
        return f"{value}ns ({time.ctime(value // 10**9)})"


class Boolean(Kind[bool]):
    size = 4

    def __init__(self, false: str = "No", true: str = "Yes") -> None:
        self._words = (false, true)

    def decode(self, data: bytes) -> bool:
        return any(data)

    def parse(self, text: str) -> bool:
        for spellings in (self._words, ("CL_FALSE", "CL_TRUE"), ("0", "1")):
            if text in spellings:
                return text == spellings[1]
        raise ValueError(text)

    def raw(self, value: bool) -> str:
        return "CL_TRUE" if value else "CL_FALSE"

    def human(self, value: bool) -> str:
        return self._words[value]


class Numbers(Kind[list[int]]):
    def __init__(self, code: str, separator: str = ", ") -> None:
        self._code = code
        self._separator = separator

    def decode(self, data: bytes) -> list[int]:
        return unpack_array(self._code, data)

    def parse(self, text: str) -> list[int]:
        words = re.sub(r"[,|x]", " ", text).split()
        if not all(re.fullmatch(r"-?[0-9]{1,20}", word) for word in words):
            raise ValueError(text)
        return [int(word) for word in words]

    def raw(self, value: list[int]) -> str:
        return " ".join(map(str, value))

    def human(self, value: list[int]) -> str:
        return self._separator.join(map(str, value))


class PackedVersion(Kind[str]):
    """A cl_version, held as "major.minor.patch"."""

    size = 4

    def decode(self, data: bytes) -> str:
        return self._unpack(int.from_bytes(data, sys.byteorder))

    def parse(self, text: str) -> str:
        match = re.fullmatch(rf"({_VERSION})(?:\s+\([\d.]*\)?)?", text)
        if not match:
            raise ValueError(text)
        return self._unpack(self.pack(match[1]) if "." in match[1] else int(match[1], 16))

    def raw(self, value: str) -> str:
        return format_hex(self.pack(value))

    def human(self, value: str) -> str:
        return f"{self.raw(value)} ({value})"

    def json(self, value: str) -> Any:
        return {"raw": self.pack(value), "version": value}

    @staticmethod
    def pack(version: str) -> int:
        major, minor, patch = map(int, version.split("."))
        return (major << 22 | minor << 12 | patch) & 0xFFFFFFFF

    @staticmethod
    def _unpack(packed: int) -> str:
        return f"{packed >> 22}.{packed >> 12 & 0x3FF}.{packed & 0xFFF}"


VERSION = PackedVersion()


class NamedVersions(Kind[list[dict[str, str]]]):
    """An array of cl_name_version."""

    continuation = r"(?:OpenCL\s+C|\S+)\s+(?:0x[0-9a-f]{1,8}|0)\s+\([\d.\s]+\)"
    _ITEM = re.compile(
        r"\s*([^\s:][^:]{0,63}?)"
        rf"(?::({_VERSION})(?!\S)| (0x[0-9a-f]{{1,8}}|0) \([\d. ]+\))"
    )

    def decode(self, data: bytes) -> list[dict[str, str]]:
        items = struct.iter_unpack("4s64s", data[: len(data) - len(data) % 68])
        return [
            {"name": TEXT.decode(name), "version": VERSION.decode(version)}
            for version, name in items
        ]

    def parse(self, text: str) -> list[dict[str, str]]:
        text, items, position = " ".join(text.split()), [], 0
        while position < len(text):
            match = self._ITEM.match(text, position)
            if not match:
                raise ValueError(text)
            items.append({"name": match[1], "version": VERSION.parse(match[2] or match[3])})
            position = match.end()
        return items

    def raw(self, value: list[dict[str, str]]) -> str:
        return " ".join(f"{item['name']}:{VERSION.raw(item['version'])}" for item in value)

    def human(self, value: list[dict[str, str]]) -> str:
        return NEXT_LINE.join(
            f"{item['name']:<65}{VERSION.raw(item['version']):>8} ({item['version']})"
            for item in value
        )

    def json(self, value: list[dict[str, str]]) -> Any:
        """Of items that share a name, the last keeps it as its key and the others add their
        version. So a script finds what it finds in clinfo's repeated keys, and none is lost."""
        last = {item["name"]: item for item in value}
        versions = {}
        for item in value:
            name, version = item["name"], item["version"]
            versions[name if item is last[name] else f"{name} {version}"] = VERSION.json(version)
        return versions


TEXT = Text()
EXTENSIONS = Text(continuation=r"cl(?:es)?_\w+(?:\s+[a-z]+_\w+)*")
"""A long line that mail programs and terminals wrap."""
BOOL = Boolean()
ENDIAN = Boolean("Big-Endian", "Little-Endian")
UINT = Number(4)
SIZE = Number(_SIZE_T)
HEX = Hex(4)
BYTES = Number(4, " bytes")
SIZE_BYTES = Number(_SIZE_T, " bytes")
PIXELS = Number(_SIZE_T, " pixels")
IMAGE_COUNT = Number(_SIZE_T, " images")
NANOSECONDS = Number(8, "ns")
MEMORY = Memory(8)
VERSIONS = NamedVersions()
