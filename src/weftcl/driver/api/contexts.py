"""Contexts."""

from collections.abc import Sequence
from functools import partial

from weftcl.driver import _native, building
from weftcl.driver.api import checks, encode
from weftcl.driver.core.context import CONTEXTS, Context
from weftcl.driver.core.device import CPU_DEVICE, DEVICES, Device, gpu_devices
from weftcl.driver.errors import CLError
from weftcl.opencl import ContextInfo, ContextProperty, DeviceType, Status


def clCreateContext(properties: int, count: int, handles: int, notify: int, user_data: int) -> int:
    given = _read_properties(properties)
    checks.require_callback(notify, user_data)
    devices = checks.read_objects(DEVICES, count, handles, "devices")
    return _create(list(dict.fromkeys(devices)), given, notify, user_data)


def clCreateContextFromType(properties: int, type: int, notify: int, user_data: int) -> int:
    given = _read_properties(properties)
    checks.require_callback(notify, user_data)
    if type == 0 or (type != DeviceType.ALL and type >= 2 * DeviceType.CUSTOM):
        raise CLError(Status.INVALID_DEVICE_TYPE, f"{type:#x} is not a set of device types")
    devices = [CPU_DEVICE] if type & (DeviceType.CPU | DeviceType.DEFAULT) else []
    if type & DeviceType.GPU:
        devices += gpu_devices()
    if not devices:
        raise CLError(Status.DEVICE_NOT_FOUND, f"there is no {DeviceType.name_of(type)} device")
    return _create(devices, given, notify, user_data)


def _read_properties(pointer: int) -> tuple[int, ...]:
    known = ContextProperty.PLATFORM, ContextProperty.INTEROP_USER_SYNC
    properties = checks.read_properties(pointer, known, Status.INVALID_PROPERTY)
    ours = _native.platform_handle()
    if properties.get(ContextProperty.PLATFORM, ours) != ours:
        raise CLError(Status.INVALID_PLATFORM, "CL_CONTEXT_PLATFORM is not WeftCL")
    if properties.get(ContextProperty.INTEROP_USER_SYNC, 0) > 1:
        raise CLError(Status.INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is not a cl_bool")
    return checks.as_given(pointer, properties)


def _create(devices: list[Device], properties: Sequence[int], notify: int, user_data: int) -> int:
    building.expect_builds(devices[0].processor.target)
    for device in devices:
        device.processor.wake()
    on_error = partial(_tell, notify, user_data) if notify else None
    return Context(devices, properties, on_error).handle


def _tell(notify: int, user_data: int, sentence: str) -> None:
    text = encode.string(sentence)
    address, _owner = _native.allocate(len(text))
    _native.write(address, text)
    _native.call(notify, address, 0, 0, user_data)


def clSetContextDestructorCallback(handle: int, notify: int, user_data: int) -> None:
    context = CONTEXTS[handle]
    checks.require(notify, "pfn_notify")
    context.destructors.append(partial(_native.call, notify, handle, user_data))


_QUERIES: checks.Queries[Context] = {
    ContextInfo.REFERENCE_COUNT: checks.reference_count,
    ContextInfo.NUM_DEVICES: lambda context: encode.uint(len(context.devices)),
    ContextInfo.DEVICES: lambda context: encode.words([d.handle for d in context.devices]),
    ContextInfo.PROPERTIES: lambda context: encode.words(context.properties),
}

clGetContextInfo = checks.info_function(CONTEXTS, _QUERIES, ContextInfo)
clRetainContext, clReleaseContext = checks.counting_functions(CONTEXTS)
