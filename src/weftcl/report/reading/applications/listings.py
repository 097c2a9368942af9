"""Turn the facts that an application prints into the platforms and devices of a report."""

import re
from collections.abc import Callable, Mapping

from weftcl.report.model import Device, Platform, Report, Section, Value
from weftcl.report.reading.applications.rules import Format, Scope

Facts = dict[str, str]


def _bytes(text: str) -> int:
    """These programs all count in 1024s. A bare number is in MiB."""
    number = text.rstrip(" KMGTiB")
    unit = text[len(number) :].strip()[:1] or "M"
    return int(float(number.replace(",", ".")) * 1024 ** " KMGT".index(unit))


def _type(text: str) -> Value:
    word = text.upper()
    kind = "ACCELERATOR" if word.startswith(("ACC", "FPGA")) else word[:3]
    return [f"CL_DEVICE_TYPE_{kind}"] if kind in ("CPU", "GPU", "ACCELERATOR") else []


def _version(text: str) -> str:
    return f"OpenCL {text}" if re.fullmatch(r"\d\.\d", text) else text


_Properties = Mapping[str, tuple[str, Callable[[str], Value]]]
_PLATFORM: _Properties = {
    "platform_name": ("CL_PLATFORM_NAME", str),
    "platform_vendor": ("CL_PLATFORM_VENDOR", str),
    "platform_version": ("CL_PLATFORM_VERSION", str),
    "platform_extensions": ("CL_PLATFORM_EXTENSIONS", str),
}
_DEVICE: _Properties = {
    "name": ("CL_DEVICE_NAME", str),
    "board": ("CL_DEVICE_BOARD_NAME_AMD", str),
    "vendor": ("CL_DEVICE_VENDOR", str),
    "type": ("CL_DEVICE_TYPE", _type),
    "version": ("CL_DEVICE_VERSION", _version),
    "c_version": ("CL_DEVICE_OPENCL_C_VERSION", str),
    "driver": ("CL_DRIVER_VERSION", str),
    "units": ("CL_DEVICE_MAX_COMPUTE_UNITS", int),
    "clock": ("CL_DEVICE_MAX_CLOCK_FREQUENCY", int),
    "group_size": ("CL_DEVICE_MAX_WORK_GROUP_SIZE", int),
    "memory": ("CL_DEVICE_GLOBAL_MEM_SIZE", _bytes),
    "allocation": ("CL_DEVICE_MAX_MEM_ALLOC_SIZE", _bytes),
    "local": ("CL_DEVICE_LOCAL_MEM_SIZE", _bytes),
    "extensions": ("CL_DEVICE_EXTENSIONS", str),
}


class Listing:
    """What one run of an application has said so far."""

    def __init__(self, form: Format) -> None:
        self.form = form
        self.scope: Scope | None = None
        self._platform_count: int | None = None
        self._platforms: dict[object, Facts] = {}
        self._devices: dict[object, tuple[Facts | None, Facts]] = {}
        """Each with the platform under which it stands, if any."""
        self._platform: Facts | None = None
        self._described: Facts = {}

    def add(self, opens: Scope | None, facts: Facts) -> None:
        key = facts.get("key", object())
        if "platform_count" in facts:
            self._platform_count = int(facts["platform_count"])
        if opens is Scope.PLATFORM:
            self._described = self._platform = self._platforms.setdefault(key, {})
        elif opens is Scope.DEVICE:
            self._described = self._devices.setdefault(key, (self._platform, {}))[1]
        self.scope = opens or self.scope
        self._described.update(facts)

    def report(self) -> Report:
        platforms = {id(facts): self._new_platform(facts) for facts in self._platforms.values()}
        by_name = {platform.name: platform for platform in platforms.values()}
        for above, facts in self._devices.values():
            name = facts.get("platform_name")
            if above is not None and name is None:
                platform = platforms[id(above)]
            elif name in by_name:
                platform = by_name[name]
            else:
                platform = by_name[name] = platforms[id(facts)] = self._new_platform(facts)
            platform.devices.append(Device())
            _fill(platform.devices[-1], _DEVICE, facts)
        report = Report(self._platform_count, list(platforms.values()), tool=self.form.tool)
        for platform in report.platforms:
            if self.form.shows_empty_platforms:
                platform.device_count = len(platform.devices)
        if report.platform_count is None and any(p.properties for p in report.platforms):
            report.platform_count = len(report.platforms)
        return report

    @staticmethod
    def _new_platform(facts: Facts) -> Platform:
        platform = Platform()
        _fill(platform, _PLATFORM, facts)
        return platform


def _fill(section: Section, properties: _Properties, facts: Facts) -> None:
    for fact, (name, convert) in properties.items():
        if fact in facts:
            section.properties[name] = convert(facts[fact])
