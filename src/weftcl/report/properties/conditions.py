"""When a property applies. clinfo asks a driver only then, and so do we."""

from collections.abc import Callable

from weftcl.report.model import FP16_EXTENSIONS, FP64_EXTENSIONS, Device, Platform

Condition = Callable[[Platform, Device], bool]
"""Sees the properties that the table lists earlier, and the device's extensions."""


def since(major: int, minor: int) -> Condition:
    return lambda _, device: (device.version or (1, 0)) >= (major, minor)


def has(*extensions: str) -> Condition:
    return lambda _, device: not device.extensions.isdisjoint(extensions)


def platform_since(major: int, minor: int) -> Condition:
    return lambda platform, _: (platform.version or (1, 0)) >= (major, minor)


def platform_has(extension: str) -> Condition:
    return lambda platform, _: extension in (platform.text("CL_PLATFORM_EXTENSIONS") or "")


def is_set(name: str) -> Condition:
    return lambda _, device: device.properties.get(name, 0) not in (0, [], "CL_NONE")


def holds(name: str, item: str) -> Condition:
    return lambda _, device: item in device.items(name)


def both(first: Condition, second: Condition) -> Condition:
    return lambda platform, device: first(platform, device) and second(platform, device)


def either(first: Condition, second: Condition) -> Condition:
    return lambda platform, device: first(platform, device) or second(platform, device)


def unless(condition: Condition) -> Condition:
    return lambda platform, device: not condition(platform, device)


def always(_platform: Platform, _device: Device) -> bool:
    return True


ON_REQUEST = unless(always)
"""Debian's clinfo lacks the line, so only --all-props shows it."""

V11, V12, V20, V21, V30 = since(1, 1), since(1, 2), since(2, 0), since(2, 1), since(3, 0)
GPU = holds("CL_DEVICE_TYPE", "CL_DEVICE_TYPE_GPU")
FP16, FP64 = has(*FP16_EXTENSIONS), has(*FP64_EXTENSIONS)
VERSIONED = either(V30, has("cl_khr_extended_versioning"))
UUID = has("cl_khr_device_uuid")
FISSION = has("cl_ext_device_fission")
CACHE = is_set("CL_DEVICE_GLOBAL_MEM_CACHE_TYPE")
IMAGES = is_set("CL_DEVICE_IMAGE_SUPPORT")
IMAGES_12, IMAGES_20 = both(IMAGES, V12), both(IMAGES, V20)
BUFFER_IMAGES = either(IMAGES_20, has("cl_khr_image2d_from_buffer"))
NV = has("cl_nv_device_attribute_query")
AMD = has("cl_amd_device_attribute_query")
AMD_GPU = both(GPU, AMD)
AMD_V4 = both(AMD_GPU, platform_since(2, 0))
INTEL_GPU = both(GPU, has("cl_intel_device_attribute_query"))
INTEL_USM = has("cl_intel_unified_shared_memory")
INTEL_AVC = has("cl_intel_device_side_avc_motion_estimation")
QCOM = has("cl_qcom_ext_host_ptr")
