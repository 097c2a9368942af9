"""Ask one library for its platforms and devices. This runs in a process of its own."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from ctypes import c_void_p, sizeof
from typing import NamedTuple

from weftcl.opencl import (
    ChannelOrder,
    ChannelType,
    ContextInfo,
    DeviceInfo,
    DeviceType,
    MemFlag,
    MemType,
    PlatformInfo,
    Status,
    WorkGroupInfo,
)
from weftcl.opencl.vendor import (
    LoaderInfo,
    VendorContextProperty,
    VendorDeviceInfo,
    VendorPlatformInfo,
)
from weftcl.report.live.api import Api, CallError
from weftcl.report.live.kernel import built_kernel, context_properties, device_context
from weftcl.report.live.worker import STEP, Post
from weftcl.report.model import KERNEL_MULTIPLE, Device, Platform, Section
from weftcl.report.properties.rows import Property
from weftcl.report.properties.table import DEVICE_PROPERTIES, IMAGE_FORMATS, PLATFORM_PROPERTIES

CODES = {
    group.name_of(code): code
    for group in (PlatformInfo, VendorPlatformInfo, DeviceInfo, VendorDeviceInfo, LoaderInfo)
    for code in group.members().values()
} | {
    "CL_DEVICE_QUEUE_PROPERTIES": DeviceInfo.QUEUE_ON_HOST_PROPERTIES,
    KERNEL_MULTIPLE: WorkGroupInfo.PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
}

# The table's conditions look at these, so they are asked first.
_FIRST = ("CL_DEVICE_NAME", "CL_DEVICE_VERSION", "CL_DEVICE_EXTENSIONS")
# AMD's offline devices answer other queries with zeros or a crash.
_OFFLINE = (
    "CL_DEVICE_NAME",
    "CL_DEVICE_EXTENSIONS",
    "CL_DEVICE_TYPE",
    "CL_DEVICE_GFXIP_MAJOR_AMD",
    "CL_DEVICE_GFXIP_MINOR_AMD",
    "CL_DEVICE_MAX_WORK_GROUP_SIZE",
)
_IMAGES = ("1D", "1D_BUFFER", "1D_ARRAY", "2D", "2D_ARRAY", "3D")
_ACCESS = {
    "read": MemFlag.READ_ONLY,
    "write": MemFlag.WRITE_ONLY,
    "read_write": MemFlag.KERNEL_READ_AND_WRITE,
}


class Scope(NamedTuple):
    """How much to ask."""

    names_only: bool = False
    kernel: bool = True
    image_formats: bool = False
    offline: bool = False
    try_all: bool = False
    keep_all_errors: bool = False


class Describer:
    """Posts ("platform", p), ("device", p, d) and ("offline", p, d), again as each one grows."""

    def __init__(self, api: Api, scope: Scope, post: Post) -> None:
        self._api = api
        self._scope = scope
        self._post = post

    def describe(self, handles: Iterable[int | None]) -> None:
        """What takes a context comes last, since that is where drivers most often fail."""
        found = []
        for number, handle in enumerate(handles):
            self._api.platform = handle
            platform, devices = self._describe_platform(number)
            for index, device_handle in enumerate(devices):
                key = ("device", number, index)
                device = self._describe_device(key, platform, device_handle, DEVICE_PROPERTIES)
                found.append((key, handle, platform, device_handle, device))
            extensions = platform.text("CL_PLATFORM_EXTENSIONS") or ""
            if self._scope.offline and "cl_amd_offline_devices" in extensions:
                self._describe_offline(number, platform)
        late = {KERNEL_MULTIPLE: self._scope.kernel, IMAGE_FORMATS: self._scope.image_formats}
        for key, handle, platform, device_handle, device in found:
            self._api.platform = handle
            for name, is_wanted in late.items():
                if is_wanted and not self._scope.names_only:
                    self._ask(DEVICE_PROPERTIES[name], platform, device, device_handle)
                    self._post(key, device)

    def _describe_platform(self, number: int) -> tuple[Platform, list[int]]:
        platform = Platform()
        for prop in PLATFORM_PROPERTIES.values():
            self._ask(prop, platform, None, self._api.platform)
            self._post(("platform", number), platform)
        self._post(STEP, "listing its devices")
        try:
            devices = list_devices(self._api)
        except CallError as error:
            print(f"{platform.name}: {error}")
            devices = []
        platform.device_count = len(devices)
        self._post(("platform", number), platform)
        return platform, devices

    def _describe_device(
        self, key: tuple[str, int, int], platform: Platform, handle: int, names: Iterable[str]
    ) -> Device:
        device = Device()
        ordered = sorted(names, key=lambda name: name not in _FIRST)
        for name in ordered[:1] if self._scope.names_only else ordered:
            if name not in (KERNEL_MULTIPLE, IMAGE_FORMATS):
                self._ask(DEVICE_PROPERTIES[name], platform, device, handle)
                self._post(key, device)
        return device

    def _describe_offline(self, number: int, platform: Platform) -> None:
        self._post(STEP, "listing its offline devices")
        wish = context_properties(self._api.platform, VendorContextProperty.OFFLINE_DEVICES_AMD, 1)
        arguments = (wish, DeviceType.ALL, None, None)
        try:
            with self._api.create(
                "clCreateContextFromType", "clReleaseContext", *arguments
            ) as all_:
                handles = self._api.info_handles("clGetContextInfo", all_, ContextInfo.DEVICES)
                for index, handle in enumerate(handles):
                    self._describe_device(("offline", number, index), platform, handle, _OFFLINE)
        except CallError as error:
            print(f"{platform.name} lists no offline devices: {error}")

    def _ask(
        self, prop: Property, platform: Platform, device: Device | None, handle: int | None
    ) -> None:
        section: Section = device or platform
        applies = prop.applies(platform, device or Device())
        if not applies and prop.name.endswith("_FP_CONFIG"):
            section.properties[prop.name] = {}  # The human form says "(n/a)".
        if not applies and not self._scope.try_all:
            return
        is_build = prop.name == KERNEL_MULTIPLE
        self._post(STEP, "building a kernel" if is_build else f"answering for {prop.name}")
        try:
            section.properties[prop.name] = prop.kind.decode(self._fetch(prop, device, handle))
        except CallError as error:
            if applies or self._scope.keep_all_errors:
                section.properties.pop(prop.name, None)
                what = "build a kernel" if is_build else f"get {prop.name}"
                section.errors[prop.name] = error.as_value(what, CODES.get(prop.name, 0))

    def _fetch(self, prop: Property, device: Device | None, handle: int | None) -> bytes:
        api, size = self._api, prop.kind.size
        if device is None or handle is None:
            return api.info("clGetPlatformInfo", handle, CODES[prop.name], size=size)
        if prop.name == IMAGE_FORMATS:
            return _image_formats(api, handle, device).encode()
        if prop.name == KERNEL_MULTIPLE:
            with device_context(api, handle) as context, built_kernel(api, context, handle) as add:
                function = "clGetKernelWorkGroupInfo"
                return api.info(function, add, handle, CODES[prop.name], size=size)
        if prop.name == "CL_DEVICE_P2P_DEVICES_AMD":  # AMD's driver does not tell this one's size.
            size = sizeof(c_void_p) * (device.number("CL_DEVICE_NUM_P2P_DEVICES_AMD") or 0) or None
        return api.info("clGetDeviceInfo", handle, CODES[prop.name], size=size)


def list_devices(api: Api) -> list[int]:
    return api.handles("clGetDeviceIDs", api.platform, DeviceType.ALL, none=Status.DEVICE_NOT_FOUND)


def _image_formats(api: Api, handle: int, device: Device) -> str:
    """In the raw spelling, with the combinations folded into as few records as is simple."""
    can_read_write = device.number("CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS")
    records: list[tuple[str, ...]] = []
    with device_context(api, handle) as context:
        for image in _IMAGES:
            for access in list(_ACCESS)[: None if can_read_write else 2]:
                arguments = (context, _ACCESS[access], MemType.members()[f"IMAGE{image}"])
                with suppress(CallError):  # OpenCL 1.1 knows only 2D and 3D.
                    formats = api.array("clGetSupportedImageFormats", "II", *arguments)
                    records += [
                        (image, access, ChannelOrder.name_of(order), ChannelType.name_of(type_))
                        for order, type_ in sorted(set(formats))
                    ]
    for column in reversed(range(4)):
        merged = defaultdict(list)
        for record in records:
            merged[record[:column], record[column + 1 :]].append(record[column])
        records = [(*left, "|".join(names), *right) for (left, right), names in merged.items()]
    return " ".join(map(":".join, records))
