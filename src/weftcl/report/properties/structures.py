"""Kinds for the structures and odd spellings that a single property has."""

import re
import struct
from itertools import groupby
from typing import Any

from weftcl.report.properties.kinds import (
    NEXT_LINE,
    TEXT,
    Kind,
    Number,
    Numbers,
    Text,
    format_bytes,
    unpack_array,
)
from weftcl.report.properties.symbols import Bits, Vocabulary
from weftcl.report.properties.vocabularies import (
    FAMILY_CAPABILITIES,
    FAMILY_PROPERTIES,
    INTEROPS,
)

Records = list[dict[str, Any]]


def format_pci(domain: int, bus: int, device: int, function: int) -> str:
    return f"PCI-E, {domain:04x}:{bus:02x}:{device:02x}.{function}"


def parse_pci(text: str) -> tuple[int, int, int, int]:
    """Domain, bus, device and function. Older reports give no domain."""
    match = re.fullmatch(r"PCI-E,\s+(?:(\w{4,8}):)?(\w\w):(\w\w)\.(\d)", text)
    if not match:
        raise ValueError(text)
    return int(match[1] or "0", 16), int(match[2], 16), int(match[3], 16), int(match[4])


class PciAddress(Text):
    size = 16

    def decode(self, data: bytes) -> str:
        return format_pci(*struct.unpack("4I", data))


class AmdTopology(Text):
    size = 24

    def decode(self, data: bytes) -> str:
        bus_type, bus, device, function = struct.unpack("I17x3B", data)
        return format_pci(0, bus, device, function) if bus_type == 1 else ""


class Identifier(Text):
    """Bytes in hexadecimal, with a hyphen between groups of the given lengths."""

    def __init__(self, *groups: int) -> None:
        super().__init__()
        self.size = sum(groups)
        self._layout = "".join(f"{length}s" for length in groups)

    def decode(self, data: bytes) -> str:
        return "-".join(group.hex() for group in struct.unpack(self._layout, data))


class NamePointers(Text):
    """Pointers to the driver's own strings, so only the process that asked can decode them."""

    def decode(self, data: bytes) -> str:
        import ctypes  # It is slow to import, and reading a paste does not need it.

        names = map(ctypes.string_at, filter(None, unpack_array("P", data)))
        return super().decode(b" ".join(names))


class Accelerations(Bits):
    """A structure with a cl_bool for each kind of dot product, held like a bit field."""

    size = 24

    def decode(self, data: bytes) -> list[str]:
        flags = enumerate(unpack_array("I", data))
        return self.parse(hex(sum(1 << bit for bit, is_set in flags if is_set)))


class Handles(Kind[list[str]]):
    def decode(self, data: bytes) -> list[str]:
        return [f"{handle:#x}" for handle in unpack_array("P", data)]

    def parse(self, text: str) -> list[str]:
        return [f"{int(word, 16):#x}" for word in re.sub(r"[][,|]", " ", text).split()]

    def raw(self, value: list[str]) -> str:
        return f"[ {' | '.join(value)} ]"

    def human(self, value: list[str]) -> str:
        return f"[ {', '.join(value)} ]"


class FreeMemory(Numbers):
    """AMD's free memory and its largest block, in KiB."""

    size = 16

    def __init__(self) -> None:
        super().__init__("Q")

    def parse(self, text: str) -> list[int]:
        return super().parse(re.sub(r"\([^()]*\)", "", text))

    def human(self, value: list[int]) -> str:
        return " ".join(f"{kib} ({format_bytes(max(kib, 0) * 1024)})" for kib in value)


class IdMask(Number):
    """ARM's cores and job slots: a mask, which the human form gives as ranges of set bits."""

    def human(self, value: int) -> str:
        ranges = []
        for is_set, run in groupby(range(64), lambda bit: value >> bit & 1):
            first, *rest = run
            if is_set:
                ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
        return ", ".join(ranges)

    @staticmethod
    def parse_ranges(text: str) -> int:
        mask = 0
        for item in text.replace(",", " ").split():
            match = re.fullmatch(r"(\d\d?)(?:-(\d\d?))?", item)
            if not match or int(match[2] or match[1]) > 63:
                raise ValueError(text)
            for bit in range(int(match[1]), int(match[2] or match[1]) + 1):
                mask |= 1 << bit
        return mask


class InteropGroups(Kind[list[str]]):
    """Groups of graphics APIs that one context can share with; in a group, spaces part them."""

    _vocabulary = Vocabulary(INTEROPS)

    def decode(self, data: bytes) -> list[str]:
        runs = groupby(unpack_array("I", data), bool)
        return [" ".join(map(self._vocabulary.name, run)) for is_group, run in runs if is_group]

    def parse(self, text: str) -> list[str]:
        groups = (re.findall(r"\S+(?:\s+\(\w+\))?", group) for group in re.split(r"[,|]", text))
        names = self._vocabulary
        return [" ".join(names.name(names.number(api)) for api in apis) for apis in groups if apis]

    def raw(self, value: list[str]) -> str:
        return " | ".join(value)

    def human(self, value: list[str]) -> str:
        return ", ".join(" ".join(map(self._vocabulary.words, group.split())) for group in value)

    def json(self, value: list[str]) -> Any:
        return self.raw(value)


def _split_records(text: str) -> list[list[str]]:
    """Read the raw form of records: "a:b | c:d e:f:g"."""
    joined = " ".join(text.split()).replace(" | ", "|")
    return [record.split(":") for record in joined.split()]


class QueueFamilies(Kind[Records]):
    continuation = r"\S+\s+\(\d+\)|(?:Queue\s+properties|Capabilities)\b.*"

    def decode(self, data: bytes) -> Records:
        layout = struct.Struct("8s8sI64s4x")
        return [
            {
                "name": TEXT.decode(name),
                "count": count,
                "properties": FAMILY_PROPERTIES.decode(properties),
                "capabilities": FAMILY_CAPABILITIES.decode(capabilities),
            }
            for properties, capabilities, count, name in layout.iter_unpack(
                data[: len(data) - len(data) % layout.size]
            )
        ]

    def parse(self, text: str) -> Records:
        text = " ".join(text.split())
        _, *parts = re.split(r"(?:^| )(\S+) \((\d+)\) Queue properties", text)
        human = [
            [name, count, *rest.split("Capabilities")]
            for name, count, rest in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        ]
        return [
            {
                "name": name,
                "count": int(count),
                "properties": FAMILY_PROPERTIES.parse(properties),
                "capabilities": FAMILY_CAPABILITIES.parse(capabilities),
            }
            for name, count, properties, capabilities in human or _split_records(text)
        ]

    def raw(self, value: Records) -> str:
        return " ".join(
            f"{family['name']}:{family['count']}:{FAMILY_PROPERTIES.raw(family['properties'])}:"
            + FAMILY_CAPABILITIES.raw(family["capabilities"])
            for family in value
        )

    def human(self, value: Records) -> str:
        return NEXT_LINE.join(
            f"{family['name']:<65}({family['count']})\n"
            f"{'Queue properties':>113}  {FAMILY_PROPERTIES.human(family['properties'])}\n"
            f"{'Capabilities':>113}  {FAMILY_CAPABILITIES.human(family['capabilities'])}"
            for family in value
        )

    def json(self, value: Records) -> Any:
        return {
            family["name"]: {
                "count": family["count"],
                "proprerties": FAMILY_PROPERTIES.json(family["properties"]),  # As clinfo spells it.
                "capabilities": FAMILY_CAPABILITIES.json(family["capabilities"]),
            }
            for family in value
        }


class ImageFormats(Kind[Records]):
    """Each record says that every combination of its four lists is supported."""

    FIELDS = ("images", "access", "orders", "types")
    continuation = rf"(?:{'|'.join(FIELDS)})\s+\w+(?:,\s+\w+)*"

    def decode(self, data: bytes) -> Records:
        return self.parse(data.decode())

    def parse(self, text: str) -> Records:
        text = " ".join(text.split()).replace(", ", "|")
        text = re.sub(r" (?:access|orders|types) ", ":", text).replace("images ", "")
        return [
            {key: names.split("|") for key, names in zip(self.FIELDS, record, strict=True)}
            for record in _split_records(text)
        ]

    def raw(self, value: Records) -> str:
        return " ".join(":".join("|".join(record[key]) for key in self.FIELDS) for record in value)

    def human(self, value: Records) -> str:
        lines = (f"{key:<8}{', '.join(record[key])}" for record in value for key in self.FIELDS)
        return NEXT_LINE.join(lines)
