"""clinfo's JSON, made by a JSON library so that it always parses."""

from collections.abc import Callable
from typing import Any

from weftcl.report.model import Device, Report, Section
from weftcl.report.printing.selection import Selection
from weftcl.report.printing.text import stated
from weftcl.report.properties.rows import Property
from weftcl.report.properties.table import (
    DEVICE_PROPERTIES,
    LOADER_PROPERTIES,
    PLATFORM_PROPERTIES,
)


def full(report: Report, selection: Selection) -> dict[str, Any]:
    document: dict[str, Any] = {
        "platforms": [
            _values(PLATFORM_PROPERTIES, platform, selection.has_platform_property)
            for _, platform in selection.platforms(report)
        ],
        "devices": _devices(
            report,
            selection,
            lambda device: _values(DEVICE_PROPERTIES, device, selection.has_property),
        ),
    }
    if selection.has_loader and report.loader.properties:
        loader = _values(LOADER_PROPERTIES, report.loader, selection.has_property)
        if report.loader.detected_version:
            loader["_detected_version"] = report.loader.detected_version
        document["icd_loader"] = loader
    return document


def names(report: Report, selection: Selection) -> dict[str, Any]:
    return {
        "platforms": [platform.name for _, platform in selection.platforms(report)],
        "devices": _devices(report, selection, lambda device: device.name),
    }


def _devices(
    report: Report, selection: Selection, describe: Callable[[Device], Any]
) -> list[dict[str, Any]]:
    return [
        {
            key: [describe(device) for _, device in selection.among(number, devices)]
            for key, devices in (
                ("online", platform.devices),
                ("offline", platform.offline_devices),
            )
            if devices or key == "online"
        }
        for number, platform in selection.platforms(report)
    ]


def _values(
    properties: dict[str, Property], section: Section, is_chosen: Callable[[str], bool]
) -> dict[str, Any]:
    return {
        name: section.errors.get(name) or kind.json(section.properties[name])
        for name, kind, _ in stated(properties, section)
        if is_chosen(name)
    }
