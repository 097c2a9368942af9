"""What a report holds, whether it was asked of this machine or read from a paste."""

import re
from dataclasses import dataclass, field
from typing import Any

Value = bool | int | str | list[Any] | dict[str, bool]
"""A property's value, in the types of JSON. The kind in the property table fixes which."""

Version = tuple[int, int]

FORMAT_VERSION = 1
"""The version of the JSON that `weftcl parse` prints."""

DEFAULT_TIMEOUT = 20.0
"""The seconds for which a driver may be silent before it counts as hung."""

CLINFO = "clinfo"
UNSTATED = "(not stated)"
FP16_EXTENSIONS = ("cl_khr_fp16",)
FP64_EXTENSIONS = ("cl_khr_fp64", "cl_amd_fp64", "cl_APPLE_fp64_basic_ops")
KERNEL_MULTIPLE = "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE"
"""The one property that takes a kernel build, so its error shows that nothing compiles."""

_TYPES = {
    "CL_DEVICE_TYPE_GPU": "GPU",
    "CL_DEVICE_TYPE_CPU": "CPU",
    "CL_DEVICE_TYPE_ACCELERATOR": "Accelerator",
    "CL_DEVICE_TYPE_CUSTOM": "Custom",
}


class ReportError(ValueError):
    """The input is not usable. The message is one sentence that names the cause."""


def find_version(text: str | None) -> Version | None:
    """The first major.minor in a text such as "OpenCL C 1.2 pocl"."""
    match = re.search(r"\b(\d{1,3})\.(\d{1,3})", text or "")
    return (int(match[1]), int(match[2])) if match else None


def format_version(version: Version) -> str:
    return f"{version[0]}.{version[1]}"


@dataclass
class Section:
    """Properties by their CL_* names. A name that is in neither mapping was not stated."""

    properties: dict[str, Value] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)

    def __contains__(self, name: str) -> bool:
        return name in self.properties or name in self.errors

    def text(self, name: str) -> str | None:
        """A text property, with single spaces between its words."""
        value = self.properties.get(name)
        return " ".join(value.split()) if isinstance(value, str) else None

    def number(self, name: str) -> int | None:
        value = self.properties.get(name)
        return value if isinstance(value, int) else None

    def flag(self, name: str) -> bool | None:
        value = self.properties.get(name)
        return value if isinstance(value, bool) else None

    def items(self, name: str) -> list[Any]:
        """A list's items, or the bits that are set in a table of flags."""
        value = self.properties.get(name)
        if isinstance(value, dict):
            return [flag for flag, is_set in value.items() if is_set]
        return value if isinstance(value, list) else []


@dataclass
class Device(Section):
    mentioned_extensions: set[str] = field(default_factory=set)
    """Named in passing, as in "(cl_khr_fp64)": all that is known if the list was cut off."""

    @property
    def name(self) -> str | None:
        return self.text("CL_DEVICE_NAME")

    @property
    def type(self) -> str | None:
        bits = self.items("CL_DEVICE_TYPE")
        return ", ".join(word for bit, word in _TYPES.items() if bit in bits) or None

    @property
    def version(self) -> Version | None:
        return find_version(self.text("CL_DEVICE_VERSION"))

    @property
    def compute_units(self) -> int | None:
        return self.number("CL_DEVICE_MAX_COMPUTE_UNITS")

    @property
    def global_mem_bytes(self) -> int | None:
        return self.number("CL_DEVICE_GLOBAL_MEM_SIZE")

    @property
    def max_work_group_size(self) -> int | None:
        return self.number("CL_DEVICE_MAX_WORK_GROUP_SIZE")

    @property
    def image_support(self) -> bool | None:
        return self.flag("CL_DEVICE_IMAGE_SUPPORT")

    @property
    def extensions(self) -> set[str]:
        listed = (self.text("CL_DEVICE_EXTENSIONS") or "").split()
        versioned = (item["name"] for item in self.items("CL_DEVICE_EXTENSIONS_WITH_VERSION"))
        return {*listed, *versioned, *self.mentioned_extensions}

    @property
    def fp64(self) -> bool | None:
        return self._has_precision(
            "CL_DEVICE_DOUBLE_FP_CONFIG", *FP64_EXTENSIONS, "__opencl_c_fp64"
        )

    @property
    def fp16(self) -> bool | None:
        return self._has_precision("CL_DEVICE_HALF_FP_CONFIG", *FP16_EXTENSIONS)

    @property
    def c_versions(self) -> list[Version]:
        """The versions of OpenCL C that the device takes, oldest first; empty if not stated."""
        listed = (item["version"] for item in self.items("CL_DEVICE_OPENCL_C_ALL_VERSIONS"))
        versions = {version for text in listed if (version := find_version(text))}
        # Unlike 3.0, each version up to 2.0 includes those before it.
        if newest := find_version(self.text("CL_DEVICE_OPENCL_C_VERSION")):
            versions |= {newest, *(old for old in ((1, 0), (1, 1), (1, 2)) if old < newest)}
        return sorted(versions)

    def _has_precision(self, config: str, *names: str) -> bool | None:
        features = {item["name"] for item in self.items("CL_DEVICE_OPENCL_C_FEATURES")}
        if self.items(config) or not (self.extensions | features).isdisjoint(names):
            return True
        is_stated = config in self.properties or "CL_DEVICE_EXTENSIONS" in self.properties
        return False if is_stated else None


@dataclass
class Platform(Section):
    device_count: int | None = None
    devices: list[Device] = field(default_factory=list)
    offline_devices: list[Device] = field(default_factory=list)
    icd_file: str | None = None
    library: str | None = None

    @property
    def name(self) -> str | None:
        return self.text("CL_PLATFORM_NAME")

    @property
    def version(self) -> Version | None:
        return find_version(self.text("CL_PLATFORM_VERSION"))


@dataclass
class NullCall:
    """What one call gives when it names no platform."""

    call: str
    result: str
    platform: str | None = None
    devices: list[str] = field(default_factory=list)


@dataclass
class Loader(Section):
    detected_version: str | None = None
    """The newest OpenCL whose functions the loader exports."""
    notes: list[str] = field(default_factory=list)


@dataclass
class Report:
    platform_count: int | None = None
    platforms: list[Platform] = field(default_factory=list)
    null_platform: list[NullCall] = field(default_factory=list)
    loader: Loader = field(default_factory=Loader)
    ends_early: bool = False
    """The text stopped in the middle of a line or of JSON."""
    failures: list[str] = field(default_factory=list)
    """A sentence for each driver that crashed or hung while it was asked."""
    unparsed: list[str] = field(default_factory=list)
    tool: str = CLINFO
    """The program whose output this is. An application lists only a few properties."""

    @property
    def devices(self) -> list[Device]:
        return [device for platform in self.platforms for device in platform.devices]

    def numbered_devices(self) -> dict[str, Device]:
        """Each device by its "platform:device" number, counted from 0."""
        return {
            f"{p}:{d}": device
            for p, platform in enumerate(self.platforms)
            for d, device in enumerate(platform.devices)
        }
