"""Rows of the human form. A row holds no, one or several properties, and shows and reads them."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from weftcl.report.model import Device, Section, Value
from weftcl.report.properties.conditions import NV, Condition, always
from weftcl.report.properties.kinds import UINT, Kind
from weftcl.report.properties.structures import IdMask, format_pci, parse_pci
from weftcl.report.properties.symbols import Switches

QUERY_ERROR = re.compile(r"<[^<>]{0,300}(?:error|mismatch)[^<>]{0,300}>")
_EMPTY = "(n/a)"
_UNKNOWN = "?"


class Property(NamedTuple):
    name: str
    kind: Kind[Any]
    applies: Condition = always


def device_property(name: str, kind: Kind[Any], applies: Condition = always) -> Property:
    return Property(name if name.startswith("CL_") else f"CL_DEVICE_{name}", kind, applies)


def aligned(label: str, value: object) -> str:
    return f"{label:<48}  {value}"


def extensions_of(section: Section, candidates: Sequence[str]) -> list[str]:
    present = section.extensions if isinstance(section, Device) else set()
    return [name for name in candidates if name in present]


class Row:
    """A label's leading spaces are its depth. `continuation` matches the row's further lines."""

    continuation: str | None = None

    def __init__(self, label: str, *properties: Property) -> None:
        self.label = label
        self.properties = properties

    def show(self, section: Section) -> str | None:
        """What follows the label, or None if the section states nothing of this row."""
        for prop in self.properties:
            if prop.name in section.errors:
                return section.errors[prop.name]
        if not any(prop.name in section.properties for prop in self.properties):
            return None
        return self._format(section)

    def read(self, text: str, section: Section) -> None:
        """Store what follows the label. For any other text, raise ValueError and store nothing."""
        if self.properties and (error := QUERY_ERROR.match(text)):
            section.errors[self.properties[0].name] = " ".join(error[0].split())
            return
        values = self._parse("" if text == _EMPTY else text)
        for prop, value in zip(self.properties, values, strict=False):
            if value is not None:
                section.properties[prop.name] = value

    def _format(self, section: Section) -> str:
        raise NotImplementedError

    def _parse(self, text: str) -> Sequence[Value | None]:
        raise NotImplementedError

    @staticmethod
    def _note_extensions(text: str, section: Section) -> None:
        if isinstance(section, Device):
            section.mentioned_extensions.update(re.findall(r"\b(cl_\w+)[,)]", text))


class Line(Row):
    """One property. Its name takes the prefix CL_DEVICE_ unless it starts with CL_."""

    def __init__(self, label: str, name: str, kind: Kind[Any], applies: Condition = always) -> None:
        super().__init__(label, device_property(name, kind, applies))
        self.name = self.properties[0].name
        self.kind = kind
        self.continuation = kind.continuation

    def _format(self, section: Section) -> str:
        text = self.kind.human(section.properties[self.name])
        may_be_blank = not isinstance(section, Device) or "EXTENSIONS" in self.name
        return text if text or may_be_blank else _EMPTY

    def _parse(self, text: str) -> Sequence[Value | None]:
        return [self.kind.parse(text)]


class IdRanges(Line):
    def _parse(self, text: str) -> Sequence[Value | None]:
        return [IdMask.parse_ranges(text)]


class Joined(Row):
    """Several properties on one line. In the template, {0} stands for the first of them."""

    def __init__(self, label: str, template: str, *properties: Property) -> None:
        super().__init__(label, *properties)
        self._template = template

    def _format(self, section: Section) -> str:
        words = [
            prop.kind.human(section.properties[prop.name]) if prop.name in section else _UNKNOWN
            for prop in self.properties
        ]
        return self._template.format(*words)

    def _parse(self, text: str) -> Sequence[Value | None]:
        # Splitting at the fields leaves literal text at even places and indices at odd ones.
        parts = re.split(r"\{(\d)[^}]*\}", self._template)
        pattern = "".join(
            rf"\s*(?P<p{part}>\d+|[A-Za-z-]+|\?)\s*" if place % 2 else re.escape(part.strip())
            for place, part in enumerate(parts)
        )
        match = re.fullmatch(pattern + r"(?:\([\w/]+\))?", " ".join(text.split()))
        if not match:
            raise ValueError(text)
        words = [match[f"p{index}"] for index in range(len(self.properties))]
        return [
            None if word == _UNKNOWN else prop.kind.parse(word)
            for prop, word in zip(self.properties, words, strict=True)
        ]


class VectorWidth(Joined):
    def __init__(self, scalar: str, native: Condition, *extensions: str) -> None:
        super().__init__(
            f"  {scalar}",
            "{0:>8} / {1:<8}",
            device_property(f"PREFERRED_VECTOR_WIDTH_{scalar.upper()}", UINT),
            device_property(f"NATIVE_VECTOR_WIDTH_{scalar.upper()}", UINT, native),
        )
        self._extensions = extensions

    def read(self, text: str, section: Section) -> None:
        super().read(text, section)
        self._note_extensions(text, section)

    def _format(self, section: Section) -> str:
        if not self._extensions:
            return super()._format(section)
        reason = next(iter(extensions_of(section, self._extensions)), "n/a")
        return f"{super()._format(section)} ({reason})"


class NvidiaTopology(Row):
    def __init__(self, label: str) -> None:
        parts = ("BUS", "SLOT", "DOMAIN")
        super().__init__(label, *(device_property(f"PCI_{p}_ID_NV", UINT, NV) for p in parts))

    def show(self, section: Section) -> str | None:
        # Older drivers reject the query of the domain, which is then 0.
        is_known = all(prop.name in section.properties for prop in self.properties[:2])
        return self._format(section) if is_known else super().show(section)

    def _format(self, section: Section) -> str:
        bus, slot, domain = (section.number(prop.name) or 0 for prop in self.properties)
        return format_pci(domain, bus & 0xFF, slot >> 3 & 0xFF, slot & 7)

    def _parse(self, text: str) -> Sequence[Value | None]:
        domain, bus, device, function = parse_pci(text)
        return [bus, device << 3 | function, domain]


class Heading(Row):
    """Says why the rows below it are there, going by the first property of each reason."""

    def __init__(self, label: str, reasons: dict[str, str]) -> None:
        super().__init__(label)
        self._reasons = reasons

    def show(self, section: Section) -> str | None:
        reasons = [why for why, name in self._reasons.items() if f"CL_DEVICE_{name}" in section]
        return f"({', '.join(reasons)})" if reasons else None

    def read(self, text: str, section: Section) -> None:
        if not re.fullmatch(r"\([\w/,\s]*\)", text):
            raise ValueError(text)
        self._note_extensions(text, section)


class Group(Row):
    """A heading over rows whose labels, such as "int" or "Local", mean nothing without it."""

    def __init__(self, label: str, *rows: Row) -> None:
        super().__init__(label, *(prop for row in rows for prop in row.properties))
        self.rows = {row.label.strip(): row for row in rows}
        self._labels = rf"(?<!\S)({'|'.join(self.rows)})\s+(?=[\d<?])"
        self.continuation = self._labels + ".*"

    def show(self, section: Section) -> str | None:
        shown = ((row.label, row.show(section)) for row in self.rows.values())
        return "".join(f"\n{aligned('  ' + label, text)}" for label, text in shown if text) or None

    def read(self, text: str, section: Section) -> None:
        before, *parts = re.split(self._labels, text)
        if before:
            raise ValueError(text)
        for target in (
            Device(),
            section,
        ):  # The first is a trial, so that a bad line stores nothing.
            for label, value in zip(parts[::2], parts[1::2], strict=True):
                self.rows[label].read(value.strip(), target)


class Checklist(Line):
    """A heading over a Yes or No line for each bit."""

    def __init__(self, label: str, name: str, kind: Switches, applies: Condition = always) -> None:
        super().__init__(label, name, kind, applies)
        self._vocabulary = kind.bits.vocabulary
        words = (word for word in self._vocabulary.spellings() if not word.startswith("CL_"))
        labels = "|".join(r"\s+".join(map(re.escape, word.split())) for word in words)
        self.continuation = self._answer = rf"({labels})(?:\s*:\s*|\s+)(Yes|No)\b"

    def read(self, text: str, section: Section) -> None:
        super().read(text, section)
        self._note_extensions(text, section)

    def _remark(self, section: Section) -> str:
        return ""

    def _format(self, section: Section) -> str:
        switches = section.properties[self.name]
        assert isinstance(switches, dict)
        answers = "".join(
            "\n" + aligned(f"    {self._vocabulary.words(name)}", "Yes" if switches[name] else "No")
            for name in self._vocabulary.names.values()
            if name in switches
        )
        remark = self._remark(section)
        return remark if remark == _EMPTY else remark + answers

    def _parse(self, text: str) -> Sequence[Value | None]:
        if not re.fullmatch(r"(?:\([\w/,\s]*\))?", re.sub(self._answer, "", text).strip()):
            raise ValueError(text)
        names = self._vocabulary
        answers = re.findall(self._answer, text)
        return [{names.name(names.number(label)): answer == "Yes" for label, answer in answers}]


class Precision(Checklist):
    def __init__(
        self, scalar: str, kind: Switches, applies: Condition = always, *extensions: str
    ) -> None:
        label = f"{scalar}-precision Floating-point support"
        super().__init__(label, f"{scalar.upper()}_FP_CONFIG", kind, applies)
        self._extensions = extensions

    def _remark(self, section: Section) -> str:
        for extension in extensions_of(section, self._extensions):
            return f"({extension})"
        return "(core)" if section.items(self.name) or not self._extensions else _EMPTY


class SharedVirtualMemory(Checklist):
    def _remark(self, section: Section) -> str:
        reasons = extensions_of(section, ["cl_amd_svm"])
        if isinstance(section, Device) and (section.version or (2, 0)) >= (2, 0):
            reasons.insert(0, "core")
        return f"({', '.join(reasons)})"


class HostQueue(Checklist):
    """Ends with a line that comes from an extension's presence and not from a bit."""

    _EXTENSION = "cl_intel_exec_by_local_thread"
    _LOCAL_THREAD = r"Local\s+thread\s+execution\s+\(Intel\)\s+Yes"

    def __init__(self, label: str, name: str, kind: Switches, applies: Condition) -> None:
        super().__init__(label, name, kind, applies)
        self.continuation = f"{self.continuation}|{self._LOCAL_THREAD}"

    def read(self, text: str, section: Section) -> None:
        rest, found = re.subn(self._LOCAL_THREAD, "", text)
        super().read(rest, section)
        if found and isinstance(section, Device):
            section.mentioned_extensions.add(self._EXTENSION)

    def _format(self, section: Section) -> str:
        text = super()._format(section)
        if extensions_of(section, [self._EXTENSION]):
            text += "\n" + aligned("    Local thread execution (Intel)", "Yes")
        return text
