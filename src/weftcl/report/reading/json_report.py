"""Read clinfo's JSON and our own."""

import re
from collections.abc import Iterator
from typing import Any

from weftcl.report.controls import one_line, printable
from weftcl.report.model import (
    FORMAT_VERSION,
    Device,
    NullCall,
    Platform,
    Report,
    ReportError,
    Section,
)
from weftcl.report.notes import add_note, version_notes
from weftcl.report.properties.rows import QUERY_ERROR, Property
from weftcl.report.properties.structures import ImageFormats
from weftcl.report.properties.symbols import Switches
from weftcl.report.properties.table import (
    DEVICE_PROPERTIES,
    LOADER_PROPERTIES,
    PLATFORM_PROPERTIES,
)
from weftcl.report.reading.json_text import Found, Pairs

# In the order of the raw form, whatever order a tool such as jq has left the keys in.
_RECORD_FIELDS = (
    *("name", "version", "count", "properties", "proprerties", "capabilities"),
    *ImageFormats.FIELDS,
)


def read_json(found: Found) -> Report:
    reader = _Reader(Report(ends_early=found.is_cut))
    document = dict(found.document)
    try:
        if "format_version" in document:
            reader.read_own(document)
        else:
            reader.read_clinfo(document)
    except (TypeError, RecursionError) as error:
        raise ReportError("its JSON does not have the shape of a report") from error
    return reader.report


class _Reader:
    """Raises TypeError where the structure is wrong. A wrong value is only listed as unparsed."""

    def __init__(self, report: Report) -> None:
        self.report = report

    def read_clinfo(self, document: dict[str, Any]) -> None:
        report = self.report
        for description in _array(document.get("platforms")):
            report.platforms.append(Platform())
            self._describe(report.platforms[-1], description, PLATFORM_PROPERTIES)
        for platform, lists in zip(
            report.platforms, _objects(document.get("devices")), strict=False
        ):
            for key, devices in (
                ("online", platform.devices),
                ("offline", platform.offline_devices),
            ):
                for description in _array(lists.get(key)):
                    devices.append(Device())
                    self._describe(devices[-1], description, DEVICE_PROPERTIES)
            platform.device_count = len(platform.devices)
        is_headless = any(not platform.properties for platform in report.platforms) and any(
            len(device.properties) > 1 for device in report.devices
        )
        if not is_headless and ("devices" in document or not report.ends_early):
            report.platform_count = len(report.platforms)
        loader = _object(document.get("icd_loader"))
        report.loader.detected_version = _text(loader.pop("_detected_version", None))
        self._describe(report.loader, Pairs(loader.items()), LOADER_PROPERTIES)
        report.loader.notes = version_notes(report.loader, report.platforms)

    def read_own(self, document: dict[str, Any]) -> None:
        if document["format_version"] != FORMAT_VERSION:
            version = ascii(document["format_version"])[:20]
            raise ReportError(f"it has format version {version}, and we read {FORMAT_VERSION}")
        report = self.report
        report.platform_count = _count(document.get("platform_count"))
        report.ends_early |= bool(document.get("cut"))
        report.tool = one_line(str(document.get("tool", report.tool)))
        report.failures = _texts(document.get("failures"))
        report.unparsed = _texts(document.get("unparsed"))
        report.platforms = [
            self._platform(fields) for fields in _objects(document.get("platforms"))
        ]
        report.null_platform = [
            NullCall(
                _text(fields.get("call")) or "",
                _text(fields.get("result")) or "",
                _text(fields.get("platform")),
                _texts(fields.get("devices")),
            )
            for fields in _objects(document.get("null_platform"))
        ]
        loader = _object(document.get("loader"))
        for note in _texts(loader.get("notes")):
            add_note(report.loader, note)
        self._fill(report.loader, loader, LOADER_PROPERTIES)

    def _platform(self, fields: dict[str, Any]) -> Platform:
        platform = Platform(
            device_count=_count(fields.get("device_count")),
            devices=list(self._devices(fields.get("devices"))),
            offline_devices=list(self._devices(fields.get("offline_devices"))),
            icd_file=_text(fields.get("icd_file")),
            library=_text(fields.get("library")),
        )
        self._fill(platform, fields, PLATFORM_PROPERTIES)
        return platform

    def _devices(self, array: Any) -> Iterator[Device]:
        for fields in _objects(array):
            device = Device(mentioned_extensions=set(_texts(fields.get("extensions"))))
            self._fill(device, fields, DEVICE_PROPERTIES)
            yield device

    def _fill(self, section: Section, fields: dict[str, Any], known: dict[str, Property]) -> None:
        self._describe(section, fields.get("properties"), known)
        self._describe(section, fields.get("errors"), known)

    def _describe(self, section: Section, description: Any, known: dict[str, Property]) -> None:
        if isinstance(description, str):  # With --list. The table starts with the name.
            description = Pairs([(next(iter(known)), description)])
        for name, value in _object(description).items():
            try:
                _store(section, known[name], value)
            except (KeyError, ValueError):
                self.report.unparsed.append(one_line(f"{name} {_as_raw(value)}"))


def _store(section: Section, prop: Property, value: Any) -> None:
    if value is None:
        return
    if isinstance(value, str) and QUERY_ERROR.fullmatch(value):
        section.errors[prop.name] = one_line(value)
    elif isinstance(prop.kind, Switches) and isinstance(value, Pairs) and "raw" not in dict(value):
        names = prop.kind.bits.vocabulary
        section.properties[prop.name] = {
            names.name(names.number(name)): is_set is True for name, is_set in value
        }
    else:
        text = printable(_as_raw(value)).replace("\n", " ")
        section.properties[prop.name] = prop.kind.parse(text.strip())


def _as_raw(value: Any) -> str:
    """A JSON value in its raw spelling, so that one parser checks the values of every form."""
    if isinstance(value, bool):
        return "CL_TRUE" if value else "CL_FALSE"
    if not isinstance(value, list):
        return str(value)
    if not isinstance(value, Pairs):
        has_records = any(isinstance(item, Pairs) for item in value)
        return (" " if has_records else " | ").join(map(_as_raw, value))
    if any(key.strip() == "raw" for key, _ in value):  # The number, beside what it means.
        return "".join(_as_raw(item) for key, item in value if key.strip() != "raw")
    if all(isinstance(item, Pairs) for _, item in value):  # Records by name.
        named = ((re.sub(r" \d+\.\d+\.\d+$", "", name), item) for name, item in value)
        return " ".join(f"{name}:{_as_raw(item)}" for name, item in named)
    fields = dict(value)
    return ":".join(_as_raw(fields[key]) for key in _RECORD_FIELDS if key in fields)


def _array(value: Any) -> list[Any]:
    if value is not None and type(value) is not list:
        raise TypeError
    return value or []


def _object(value: Any) -> dict[str, Any]:
    if value is not None and not isinstance(value, Pairs):
        raise TypeError
    return dict(value or ())


def _objects(value: Any) -> list[dict[str, Any]]:
    return [_object(item) for item in _array(value)]


def _text(value: Any) -> str | None:
    if value is not None and not isinstance(value, str):
        raise TypeError
    return value and one_line(value)


def _texts(value: Any) -> list[str]:
    return [_text(item) or "" for item in _array(value)]


def _count(value: Any) -> int | None:
    if value is not None and type(value) is not int:
        raise TypeError
    return value
