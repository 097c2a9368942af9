"""clinfo's human, raw and list forms."""

import re
from collections.abc import Callable, Iterable, Iterator

from weftcl.report.model import UNSTATED, Device, Platform, Report, Section
from weftcl.report.printing.selection import Selection
from weftcl.report.properties.rows import Property, Row, aligned
from weftcl.report.properties.table import (
    DEVICE_PROPERTIES,
    DEVICE_ROWS,
    LOADER_PROPERTIES,
    LOADER_ROWS,
    PLATFORM_PROPERTIES,
    PLATFORM_ROWS,
)

_NAME = "CL_PLATFORM_NAME"


def human(report: Report, selection: Selection) -> str:
    return _join(_human_lines(report, selection))


def raw(report: Report, selection: Selection) -> str:
    return _join(_raw_lines(report, selection))


def human_rows(rows: Iterable[Row], section: Section) -> Iterator[str]:
    for row in rows:
        if (text := row.show(section)) is not None:
            yield aligned(f"  {row.label}", text)


def stated(properties: dict[str, Property], section: Section) -> Iterator[Property]:
    """In the table's order. An empty table of flags stands for "(n/a)", which raw omits."""
    for name, prop in properties.items():
        if name in section and section.properties.get(name) != {}:
            yield prop


def _join(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _human_lines(report: Report, selection: Selection) -> Iterator[str]:
    if selection.is_everything:
        yield from _count("Number of platforms", report.platform_count)
        for platform in _described(report):
            yield from (*human_rows(PLATFORM_ROWS, platform), "")
    for number, platform in selection.platforms(report):
        if _has_device_section(platform):
            yield from human_rows(PLATFORM_ROWS[:1], platform)
            yield from _devices(
                platform,
                number,
                selection,
                ("Number of devices", "Number of offine devices (AMD)"),
                lambda _, device: human_rows(DEVICE_ROWS, device),
            )
            yield from _stray_blank(report, number, selection)
    if selection.is_everything:
        yield from _closing_sections(report)


def _raw_lines(report: Report, selection: Selection) -> Iterator[str]:
    platforms = selection.platforms(report)
    if selection.is_everything:
        yield from _count("#PLATFORMS", report.platform_count)
        for platform in _described(report):
            yield from (*_raw_rows(PLATFORM_PROPERTIES, platform, selection), "")
    elif selection.name_parts:
        for _, platform in platforms:
            yield from _raw_rows(PLATFORM_PROPERTIES, platform, selection)
    suffixes = [p.text("CL_PLATFORM_ICD_SUFFIX_KHR") or f"P{number}" for number, p in platforms]
    most_devices = max((len(platform.devices) for _, platform in platforms), default=0)
    width = max(map(len, suffixes), default=0) + len(f"[/{most_devices}]  ")
    for (number, platform), suffix in zip(platforms, suffixes, strict=True):
        if _has_device_section(platform):
            yield from _raw_platform(platform, number, selection, suffix, width)
            yield from _stray_blank(report, number, selection)
    if selection.has_loader:
        yield from _raw_rows(LOADER_PROPERTIES, report.loader, selection, "[OCLICD/*] ")


def _raw_platform(
    platform: Platform, number: int, selection: Selection, suffix: str, width: int
) -> Iterator[str]:
    tag = f"[{suffix}/*]".ljust(width)
    if not selection.name_parts:
        yield from _raw_rows({_NAME: PLATFORM_PROPERTIES[_NAME]}, platform, selection, tag)
    yield from _devices(
        platform,
        number,
        selection,
        (f"{tag}{'#DEVICES':<48}", f"{tag}{'#OFFDEVICES':<48}"),
        lambda index, device: _raw_rows(
            DEVICE_PROPERTIES, device, selection, f"[{suffix}/{index}]".ljust(width)
        ),
    )


def _raw_rows(
    properties: dict[str, Property], section: Section, selection: Selection, tag: str = ""
) -> Iterator[str]:
    for name, kind, _ in stated(properties, section):
        if selection.has_property(name):
            text = section.errors.get(name) or kind.raw(section.properties[name])
            yield tag + aligned(f"  {name}", text)


def _count(label: str, count: int | None) -> list[str]:
    return [] if count is None else [aligned(label, count)]


def _described(report: Report) -> list[Platform]:
    """A paste that starts at a platform's devices has its name, but no block of its own."""
    return [
        platform
        for platform in report.platforms
        if len(platform.properties) + len(platform.errors) > 1
        or (platform.properties and (report.platform_count is not None or not platform.devices))
    ]


def _has_device_section(platform: Platform) -> bool:
    return platform.device_count is not None or bool(platform.devices)


def _devices(
    platform: Platform,
    number: int,
    selection: Selection,
    count_labels: tuple[str, str],
    describe: Callable[[int, Device], Iterable[str]],
) -> Iterator[str]:
    """The online devices, and then any offline ones, whose numbers count downwards."""
    groups = [(count_labels[0], platform.device_count, platform.devices, 1)]
    if offline := platform.offline_devices:
        groups.append((count_labels[1], len(offline), offline, -1))
    for label, count, devices, direction in groups:
        if selection.is_everything:
            yield from _count(label, count)
        for index, device in selection.among(number, devices):
            if selection.is_everything and index:
                yield ""
            yield from describe(index * direction, device)
        if selection.is_everything:
            yield ""


def _stray_blank(report: Report, number: int, selection: Selection) -> list[str]:
    """clinfo takes platform 2n's device count for platform n's, and so doubles a blank line."""
    own = len(report.platforms[number].devices)
    taken = sum(len(platform.devices) for platform in report.platforms[2 * number : 2 * number + 1])
    return [""] if selection.is_everything and own and not 0 < taken <= own else []


def _closing_sections(report: Report) -> Iterator[str]:
    if report.null_platform:
        yield "NULL platform behavior"
    for call in report.null_platform:
        yield aligned(f"  {call.call}", call.result)
        if call.platform is not None:
            yield aligned("    Platform Name", call.platform)
        yield from (aligned("    Device Name", name) for name in call.devices)
    if loader := list(human_rows(LOADER_ROWS, report.loader)):
        yield from ("", "ICD loader properties", *loader)
    for note in report.loader.notes:
        yield "\tNOTE:\t" + re.sub(r" (?=but |Programs |or behave)", "\n\t\t", note)


def human_list(report: Report, selection: Selection) -> str:
    lines = []
    for number, platform in selection.platforms(report):
        lines.append(f"Platform #{number}: {_spelled(platform, _NAME)}")
        last = (platform.offline_devices or platform.devices)[-1:]
        for prefix, devices in (("", platform.devices), ("Offline ", platform.offline_devices)):
            for index, device in selection.among(number, devices):
                branch = "`" if device is last[0] else "+"
                name = _spelled(device, "CL_DEVICE_NAME")
                lines.append(f" {branch}-- {prefix}Device #{index}: {name}")
    return _join(lines)


def raw_list(report: Report, selection: Selection) -> str:
    lines = []
    for number, platform in selection.platforms(report):
        lines.append(f"{number}: {_spelled(platform, _NAME)}")
        for mark, devices in ((".", platform.devices), ("*", platform.offline_devices)):
            for index, device in selection.among(number, devices):
                lines.append(f"{number}{mark}{index}: {_spelled(device, 'CL_DEVICE_NAME')}")
    return _join(lines)


def _spelled(section: Section, name: str) -> str:
    return str(section.properties.get(name, section.errors.get(name, UNSTATED)))
