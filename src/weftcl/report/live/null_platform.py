"""What a loader does with calls that name no platform, in clinfo's words."""

from collections.abc import Iterator
from ctypes import byref, c_size_t
from typing import NamedTuple

from weftcl.opencl import ContextInfo, DeviceInfo, DeviceType, PlatformInfo, Status
from weftcl.report.live.api import Api, CallError
from weftcl.report.model import NullCall
from weftcl.report.properties import table
from weftcl.report.properties.kinds import TEXT

_NO_PLATFORM = "No platform"
_NO_DEVICES = "No devices found in platform"
_REFUSALS = {
    Status.INVALID_PLATFORM: _NO_PLATFORM,
    Status.DEVICE_NOT_FOUND: _NO_DEVICES,
    Status.INVALID_DEVICE_TYPE: "Invalid device type for platform",
    Status.INVALID_VALUE: "Invalid device type for platform",
    Status.DEVICE_NOT_AVAILABLE: "No devices available in platform",
}


class Listed(NamedTuple):
    """A platform as the loader lists it."""

    handle: int
    name: str
    version: str
    suffix: str
    devices: list[int]


def null_calls(api: Api, platforms: list[Listed]) -> Iterator[NullCall]:
    try:
        name = TEXT.decode(api.info("clGetPlatformInfo", None, PlatformInfo.NAME, size=1024))
    except CallError as error:
        name = _refusal(error, "get CL_PLATFORM_NAME", Status.INVALID_PLATFORM)
    yield NullCall(table.NULL_NAME, name)
    default, result = _default_platform(api, platforms)
    yield NullCall(table.NULL_DEVICES, result)
    yield NullCall(table.NULL_DEFAULT_CONTEXT, _context_result(api, default, "default"))
    if default is None or len(platforms) > 1:
        other = next((p for p in platforms if p is not default and p.devices), None)
        result = "<error: no devices in non-default plaforms>"  # As clinfo spells it.
        if other:
            result = _context_result(api, other, "non-default")
        yield NullCall(table.NULL_OTHER_CONTEXT, result)
    for device_type, call in table.NULL_CONTEXT_OF_TYPE.items():
        try:
            yield _context_of_type(api, platforms, call, DeviceType.members()[device_type])
        except CallError as error:
            what = f"create context from type CL_DEVICE_TYPE_{device_type}"
            yield NullCall(call, _refusal(error, what, *_REFUSALS))


def _refusal(error: CallError, what: str, *expected: int) -> str:
    return _REFUSALS[error.status] if error.status in expected else error.as_value(what)


def _owner(api: Api, platforms: list[Listed], device: int) -> Listed:
    owners = api.info_handles("clGetDeviceInfo", device, DeviceInfo.PLATFORM)
    for platform in platforms:
        if platform.handle in owners:
            return platform
    raise CallError("clGetDeviceInfo", Status.INVALID_DEVICE)


def _default_platform(api: Api, platforms: list[Listed]) -> tuple[Listed | None, str]:
    try:
        devices = api.handles("clGetDeviceIDs", None, DeviceType.ALL, none=Status.DEVICE_NOT_FOUND)
        if devices:
            default = _owner(api, platforms, devices[0])
            return default, f"Success [{default.suffix}]"
    except CallError as error:
        return None, _refusal(error, "get device IDs", Status.INVALID_PLATFORM)
    match [platform for platform in platforms if not platform.devices]:
        case []:
            return None, "<error: 0 devices, no matching platform!>"
        case [only]:
            return only, f"{_NO_DEVICES} [{only.name}?]"
        case several:
            return several[0], "<error: 0 devices, multiple matching platforms!>"


def _context_result(api: Api, platform: Listed | None, which: str) -> str:
    if platform is None or not platform.devices:
        return _NO_DEVICES if platform else _NO_PLATFORM
    arguments = (None, 1, byref(c_size_t(platform.devices[0])), None, None)
    try:
        with api.create("clCreateContext", "clReleaseContext", *arguments):
            return f"Success [{platform.suffix}]"
    except CallError as error:
        return error.as_value(f"create context with device from {which} platform")


def _context_of_type(api: Api, platforms: list[Listed], call: str, device_type: int) -> NullCall:
    arguments = (None, device_type, None, None)
    with api.create("clCreateContextFromType", "clReleaseContext", *arguments) as context:
        devices = api.info_handles("clGetContextInfo", context, ContextInfo.DEVICES)
        if not devices:
            return NullCall(call, "<error: context created with no devices>")
        names = [TEXT.decode(api.info("clGetDeviceInfo", d, DeviceInfo.NAME)) for d in devices]
        owner = _owner(api, platforms, devices[0])
        return NullCall(call, f"Success ({len(devices)})", owner.name, names)
