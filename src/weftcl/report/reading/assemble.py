"""Put entries under their platforms and devices. A paste can hold several runs of clinfo."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from weftcl.report.model import Device, NullCall, Platform, Report, Section
from weftcl.report.notes import add_note
from weftcl.report.properties.kinds import Text
from weftcl.report.properties.rows import Line
from weftcl.report.reading.labels import Role, Style
from weftcl.report.reading.scan import Entry

SectionT = TypeVar("SectionT", bound=Section)

_SUFFIX = "CL_PLATFORM_ICD_SUFFIX_KHR"
_NAMES = ("CL_PLATFORM_NAME", "CL_DEVICE_NAME")
_BELOW_PLATFORM = (Role.DEVICE_COUNT, Role.DEVICE)


@dataclass(eq=False, repr=False)
class Run:
    """One run of a program, and the indices of the pieces that it accounts for."""

    report: Report = field(default_factory=Report)
    used: set[int] = field(default_factory=set)
    last: Entry | None = None
    messages: set[int] = field(default_factory=set)
    """The pieces that belong to it, but are not part of its report."""
    caption: list[str] = field(default_factory=list)
    """The last lines before it, which tell it from other runs: a command, or a remark."""

    @property
    def start(self) -> int:
        return min(self.used | self.messages, default=0)


def assemble(entries: list[Entry]) -> list[Run]:
    builders = [_Builder()]
    entries = list(_without_orphans(entries))
    for entry, following in zip(entries, [*entries[1:], None], strict=False):
        if builders[-1].has_ended_before(entry):
            builders.append(_Builder())
        builders[-1].add(entry, following)
    return [builder.run for builder in builders]


def _without_orphans(entries: list[Entry]) -> Iterator[Entry]:
    """Leave out the names that grep took from the NULL platform section: they stand deeper."""
    depths: dict[tuple[str | None, str], int] = {}
    has_calls = any(entry.label.role is Role.NULL_CALL for entry in entries)
    for entry in entries:
        depth = entry.first.indent
        if entry.name in _NAMES and not has_calls:
            first_depth = depths.setdefault((entry.name, entry.text), depth)
            if depth > first_depth + 1 and depth > 3 and entry.label.style is Style.HUMAN:
                continue
        yield entry


class _Builder:
    """clinfo describes every platform first, and then names each again above its devices."""

    def __init__(self) -> None:
        self.run = Run()
        self._report = self.run.report
        self._described: Platform | None = None
        self._awaiting_devices: dict[str | None, deque[Platform]] = defaultdict(deque)
        self._platform: Platform | None = None
        self._device: Device | None = None
        self._device_start: Entry | None = None
        self._is_offline = False
        self._is_closing = False

    def has_ended_before(self, entry: Entry) -> bool:
        role, report = entry.label.role, self._report
        if role is Role.PLATFORM_COUNT:
            return True
        if report.platform_count == 0 and role in (Role.PLATFORM, *_BELOW_PLATFORM):
            return True
        if self._is_closing:
            return entry.name in _NAMES and not self._belongs_to_call(entry)
        is_full = len(report.platforms) == report.platform_count and self._platform is not None
        return is_full and role is Role.PLATFORM and entry.name not in _NAMES

    def add(self, entry: Entry, following: Entry | None) -> None:
        shorter = entry.without_last_line()  # The last line of a long value may be cut.
        for attempt in (entry, shorter) if shorter.parts else (entry,):
            with suppress(ValueError):
                self._add(attempt, following)
                self.run.used.update(attempt.parts)
                self.run.last = attempt
                return

    def _add(self, entry: Entry, following: Entry | None) -> None:
        """Raises ValueError, and changes nothing, for an entry that makes no sense here."""
        match entry.label.role:
            case Role.PLATFORM_COUNT:
                self._report.platform_count = _count(entry)
            case Role.PLATFORM | Role.DEVICE if self._is_closing:
                self._add_to_call(entry)
            case Role.PLATFORM if entry.name in _NAMES and self._heads_devices(entry, following):
                self._open_platform(_read(entry, Platform()))
            case Role.PLATFORM:
                self._describe_platform(entry)
            case Role.DEVICE_COUNT if not self._is_closing:
                count = _count(entry)
                if self._platform is None or self._platform.device_count is not None:
                    self._open_platform(Platform())
                self._current_platform().device_count = count
            case Role.OFFLINE_COUNT:
                self._is_offline, self._device = True, None
            case Role.DEVICE:
                self._describe_device(entry)
            case Role.HEADING:
                self._is_closing = True
            case Role.NULL_CALL:
                self._report.null_platform.append(NullCall(entry.label.text, entry.text))
                self._is_closing = True
            case Role.LOADER:
                _read(entry, self._report.loader)
                self._is_closing = True
            case Role.NOTE:
                add_note(self._report.loader, " ".join(entry.text.split()))
            case _:
                raise ValueError(entry.text)

    def _heads_devices(self, name: Entry, following: Entry | None) -> bool:
        if name.first.tag or (following and following.label.role in _BELOW_PLATFORM):
            return True
        is_full = len(self._report.platforms) == self._report.platform_count
        is_full &= self._described is None or "CL_PLATFORM_NAME" in self._described
        return is_full and bool(self._awaiting_devices.get(" ".join(name.text.split())))

    def _describe_platform(self, entry: Entry) -> None:
        platform = self._described
        if platform is None or (entry.name or "") in platform:
            platform = self._described = _read(entry, Platform())
            self._report.platforms.append(platform)
        else:
            _read(entry, platform)
        if entry.name in _NAMES:
            self._awaiting_devices[platform.name].append(platform)

    def _open_platform(self, named: Platform) -> None:
        """Go on with the first described platform of this name, or else with a new one."""
        described = self._awaiting_devices[named.name]
        if described:
            named = described.popleft()
        elif named.name is None and self._described:
            named = self._described
        else:
            self._report.platforms.append(named)
        self._platform, self._described, self._device, self._is_offline = named, None, None, False

    def _current_platform(self) -> Platform:
        if self._platform is None or self._described:
            self._open_platform(Platform())
        assert self._platform
        return self._platform

    def _describe_device(self, entry: Entry) -> None:
        device, start = self._device, self._device_start
        if device and start and not self._starts_device(entry, device, start):
            if entry.label.style is not start.label.style or (entry.name or "") in device:
                raise ValueError(entry.text)
            _read(entry, device)
            return
        if not _can_start_device(entry):
            raise ValueError(entry.text)
        device = _read(entry, Device())
        if entry.first.tag:
            self._follow_tag(entry.first.tag.partition("/")[0])
        platform = self._current_platform()
        (platform.offline_devices if self._is_offline else platform.devices).append(device)
        self._device, self._device_start = device, entry

    def _starts_device(self, entry: Entry, device: Device, start: Entry) -> bool:
        if entry.first.tag != start.first.tag or self._described:
            return True
        if entry.label.style is not start.label.style:
            return False
        if entry.label.style is Style.AMD:
            return entry.name == "CL_DEVICE_TYPE"
        if entry.name in _NAMES:
            return not self._is_repeated(entry, start)
        platform = self._current_platform()
        is_due = len(platform.devices) < (platform.device_count or 0) or device.name is None
        return is_due and (entry.name or "") in device

    def _is_repeated(self, name: Entry, start: Entry) -> bool:
        """Whether a device's name is quoted in prose, after the last device that was due."""
        platform = self._current_platform()
        is_full = len(platform.devices) == platform.device_count and not self._is_offline
        return is_full and name.text.split() == start.text.split()

    def _follow_tag(self, suffix: str) -> None:
        """With --prop, only the tags of raw output tell one platform's devices from the next's."""
        is_stand_in = re.fullmatch(r"P\d+", suffix)
        previous = self._device_start.first.tag if self._device and self._device_start else None
        if previous and previous.partition("/")[0] != suffix:
            self._open_platform(Platform())
        platform = self._current_platform()
        if not is_stand_in and _SUFFIX not in platform:
            platform.properties[_SUFFIX] = suffix

    def _belongs_to_call(self, entry: Entry) -> bool:
        if not self._report.null_platform or self._report.loader.properties:
            return False
        call = self._report.null_platform[-1]
        success = re.fullmatch(r"(?:Success|CL_SUCCESS)\s+\((\d{1,6})\)", call.result)
        if entry.name == "CL_PLATFORM_NAME":
            return success is not None and call.platform is None
        return success is not None and entry.name in _NAMES and len(call.devices) < int(success[1])

    def _add_to_call(self, entry: Entry) -> None:
        if not self._belongs_to_call(entry):
            raise ValueError(entry.text)
        if entry.label.role is Role.PLATFORM:
            self._report.null_platform[-1].platform = entry.text
        else:
            self._report.null_platform[-1].devices.append(entry.text)


def _read(entry: Entry, section: SectionT) -> SectionT:
    assert entry.label.row
    entry.label.row.read(entry.text, section)
    return section


def _count(entry: Entry) -> int:
    count = re.match(r"(\d{1,6})(?![\w.]\w)", entry.text)
    if not count:
        raise ValueError(entry.text)
    return int(count[1])


def _can_start_device(entry: Entry) -> bool:
    """Any text passes for a text value, so prose such as "Driver Version is new" must not."""
    row = entry.label.row
    if entry.first.tag or not (isinstance(row, Line) and isinstance(row.kind, Text)):
        return entry.name is not None
    return entry.label.style is not Style.AMD and entry.name != "CL_DRIVER_VERSION"
