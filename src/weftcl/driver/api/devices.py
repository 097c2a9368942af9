"""Device queries, sub-devices and timers. The platform's queries are in native/platform.c."""

import time
from collections.abc import Callable

from weftcl import __version__
from weftcl.driver import _native, settings
from weftcl.driver.api import checks
from weftcl.driver.api.encode import named_versions, string, uint, version, word, words
from weftcl.driver.core import limits
from weftcl.driver.core.device import DEVICES, Device
from weftcl.driver.errors import CLError
from weftcl.driver.identity import driver_version
from weftcl.opencl import (
    AtomicCapability,
    CacheType,
    DeviceInfo,
    ExecCapability,
    FpConfig,
    LocalMemType,
    PartitionProperty,
    QueueProperty,
    Status,
)
from weftcl.protocol import features

_I = DeviceInfo
_TRUE, _FALSE = uint(1), uint(0)
_IEEE = FpConfig.DENORM | FpConfig.INF_NAN | FpConfig.ROUND_TO_NEAREST
_ALL_ROUNDING = FpConfig.ROUND_TO_ZERO | FpConfig.ROUND_TO_INF
_FENCES = sum(AtomicCapability.members().values())
_TYPE_BYTES = {"CHAR": 1, "SHORT": 2, "INT": 4, "LONG": 8, "HALF": 2, "FLOAT": 4, "DOUBLE": 8}
_CHECKING = ".check" if settings.CHECK else ""
"""Programs key their caches of binaries on the version, and only checked ones hold the source."""

_FIXED = {
    _I.PLATFORM: word(_native.platform_handle()),
    _I.PROFILE: string("FULL_PROFILE"),
    _I.VERSION: string("OpenCL {}.{} WeftCL {}".format(*features.OPENCL_VERSION, __version__)),
    _I.NUMERIC_VERSION: version(features.OPENCL_VERSION),
    _I.OPENCL_C_VERSION: string("OpenCL C {}.{} WeftCL".format(*features.DEFAULT_C_VERSION)),
    _I.OPENCL_C_ALL_VERSIONS: named_versions(("OpenCL C", v) for v in features.C_VERSIONS),
    _I.SPIR_VERSIONS: string(features.SPIR_VERSIONS),
    _I.LATEST_CONFORMANCE_VERSION_PASSED: string("v0000-01-01-00"),  # The value for "none".
    _I.AVAILABLE: _TRUE,
    _I.COMPILER_AVAILABLE: _TRUE,
    _I.LINKER_AVAILABLE: _TRUE,
    _I.ENDIAN_LITTLE: _TRUE,
    _I.ADDRESS_BITS: uint(64),
    _I.ERROR_CORRECTION_SUPPORT: _FALSE,
    _I.MAX_WORK_ITEM_DIMENSIONS: uint(3),
    _I.MEM_BASE_ADDR_ALIGN: uint(8 * limits.ALIGNMENT),
    _I.MIN_DATA_TYPE_ALIGN_SIZE: uint(limits.ALIGNMENT),
    _I.MAX_CONSTANT_ARGS: uint(limits.MAX_CONSTANT_ARGUMENTS),
    _I.MAX_GLOBAL_VARIABLE_SIZE: word(features.MAX_VARIABLE_BYTES),
    _I.GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: word(features.MAX_VARIABLE_BYTES),
    _I.PRINTF_BUFFER_SIZE: word(features.PRINTF_BUFFER_BYTES),
    _I.PROFILING_TIMER_RESOLUTION: word(1),
    _I.QUEUE_ON_HOST_PROPERTIES: word(
        QueueProperty.OUT_OF_ORDER_EXEC_MODE_ENABLE | QueueProperty.PROFILING_ENABLE
    ),
    _I.PREFERRED_INTEROP_USER_SYNC: _TRUE,
    _I.HALF_FP_CONFIG: word(_IEEE),
    _I.DOUBLE_FP_CONFIG: word(_IEEE | _ALL_ROUNDING | FpConfig.FMA),
    _I.ATOMIC_FENCE_CAPABILITIES: word(_FENCES),
    _I.ATOMIC_MEMORY_CAPABILITIES: word(_FENCES - AtomicCapability.SCOPE_WORK_ITEM),
    _I.PREFERRED_PLATFORM_ATOMIC_ALIGNMENT: uint(0),
    _I.PREFERRED_GLOBAL_ATOMIC_ALIGNMENT: uint(0),
    _I.PREFERRED_LOCAL_ATOMIC_ALIGNMENT: uint(0),
    _I.NON_UNIFORM_WORK_GROUP_SUPPORT: _TRUE,
    _I.WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT: _TRUE,
    _I.GENERIC_ADDRESS_SPACE_SUPPORT: _TRUE,
    _I.SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS: _FALSE,
    _I.PARTITION_AFFINITY_DOMAIN: word(0),
    _I.BUILT_IN_KERNELS: string(""),
    _I.BUILT_IN_KERNELS_WITH_VERSION: b"",
    _I.IL_VERSION: string(""),
    _I.ILS_WITH_VERSION: b"",
    _I.PIPE_SUPPORT: _FALSE,
    _I.MAX_PIPE_ARGS: uint(0),
    _I.PIPE_MAX_ACTIVE_RESERVATIONS: uint(0),
    _I.PIPE_MAX_PACKET_SIZE: uint(0),
    _I.DEVICE_ENQUEUE_CAPABILITIES: word(0),
    _I.QUEUE_ON_DEVICE_PROPERTIES: word(0),
    _I.QUEUE_ON_DEVICE_PREFERRED_SIZE: uint(0),
    _I.QUEUE_ON_DEVICE_MAX_SIZE: uint(0),
    _I.MAX_ON_DEVICE_QUEUES: uint(0),
    _I.MAX_ON_DEVICE_EVENTS: uint(0),
    # The compiler vectorizes across work-items, so scalar code is what it prefers.
    **{getattr(_I, f"PREFERRED_VECTOR_WIDTH_{name}"): uint(1) for name in _TYPE_BYTES},
}

_WITH_IMAGES = {
    _I.IMAGE_SUPPORT: _TRUE,
    _I.MAX_READ_IMAGE_ARGS: uint(limits.MAX_IMAGE_ARGUMENTS),
    _I.MAX_WRITE_IMAGE_ARGS: uint(limits.MAX_IMAGE_ARGUMENTS),
    _I.MAX_READ_WRITE_IMAGE_ARGS: uint(limits.MAX_IMAGE_ARGUMENTS),
    _I.MAX_SAMPLERS: uint(limits.MAX_SAMPLER_ARGUMENTS),
    _I.IMAGE2D_MAX_WIDTH: word(limits.MAX_2D_SIZE),
    _I.IMAGE2D_MAX_HEIGHT: word(limits.MAX_2D_SIZE),
    _I.IMAGE3D_MAX_WIDTH: word(limits.MAX_3D_SIZE),
    _I.IMAGE3D_MAX_HEIGHT: word(limits.MAX_3D_SIZE),
    _I.IMAGE3D_MAX_DEPTH: word(limits.MAX_3D_SIZE),
    _I.IMAGE_MAX_ARRAY_SIZE: word(limits.MAX_ARRAY_SIZE),
    _I.IMAGE_MAX_BUFFER_SIZE: word(limits.MAX_BUFFER_PIXELS),
    _I.IMAGE_PITCH_ALIGNMENT: uint(1),
    _I.IMAGE_BASE_ADDRESS_ALIGNMENT: uint(1),
}


def _native_width(type_bytes: int) -> Callable[[Device], bytes]:
    return lambda device: uint(max(1, device.facts.vector_bytes // type_bytes))


def _single_fp_config(device: Device) -> bytes:
    exact = FpConfig.CORRECTLY_ROUNDED_DIVIDE_SQRT
    return word(_IEEE | exact | FpConfig.FMA * device.facts.has_fma)


def _max_parts(device: Device) -> int:
    units = device.facts.compute_units
    return units if device.facts.is_host and units > 1 else 0


_QUERIES: checks.Queries[Device] = {
    _I.TYPE: lambda d: word(d.facts.type),
    _I.NAME: lambda d: string(d.facts.name),
    _I.VENDOR: lambda d: string(d.facts.vendor),
    _I.VENDOR_ID: lambda d: uint(d.facts.vendor_id),
    _I.DRIVER_VERSION: lambda d: string(driver_version() + _CHECKING),
    _I.MAX_COMPUTE_UNITS: lambda d: uint(d.facts.compute_units),
    _I.MAX_CLOCK_FREQUENCY: lambda d: uint(d.facts.clock_mhz),
    _I.MAX_WORK_GROUP_SIZE: lambda d: word(d.facts.max_group_items),
    _I.MAX_WORK_ITEM_SIZES: lambda d: words(d.facts.max_local_size),
    _I.PREFERRED_WORK_GROUP_SIZE_MULTIPLE: lambda d: word(d.facts.lanes),
    _I.MAX_NUM_SUB_GROUPS: lambda d: uint(d.facts.max_group_items // d.facts.sub_group_size),
    _I.GLOBAL_MEM_SIZE: lambda d: word(d.facts.memory_bytes),
    _I.MAX_MEM_ALLOC_SIZE: lambda d: word(d.facts.max_allocation_bytes),
    _I.MAX_CONSTANT_BUFFER_SIZE: lambda d: word(d.facts.max_constant_bytes),
    _I.MAX_PARAMETER_SIZE: lambda d: word(d.facts.max_argument_bytes),
    _I.GLOBAL_MEM_CACHE_TYPE: lambda d: uint(CacheType.READ_WRITE_CACHE),
    _I.GLOBAL_MEM_CACHE_SIZE: lambda d: word(d.facts.cache_bytes),
    _I.GLOBAL_MEM_CACHELINE_SIZE: lambda d: uint(d.facts.cache_line_bytes),
    _I.LOCAL_MEM_SIZE: lambda d: word(d.facts.local_bytes),
    _I.LOCAL_MEM_TYPE: lambda d: uint(
        LocalMemType.GLOBAL if d.facts.is_host else LocalMemType.LOCAL
    ),
    _I.HOST_UNIFIED_MEMORY: lambda d: uint(d.facts.is_host),
    _I.SVM_CAPABILITIES: lambda d: word(d.facts.svm_capabilities),
    _I.SINGLE_FP_CONFIG: _single_fp_config,
    _I.EXECUTION_CAPABILITIES: lambda d: word(
        ExecCapability.KERNEL | ExecCapability.NATIVE_KERNEL * d.facts.is_host
    ),
    _I.EXTENSIONS: lambda d: string(" ".join(d.facts.features.extensions)),
    _I.EXTENSIONS_WITH_VERSION: lambda d: named_versions(
        (name, (1, 0)) for name in d.facts.features.extensions
    ),
    _I.OPENCL_C_FEATURES: lambda d: named_versions(
        (name, (3, 0)) for name in d.facts.features.c_features
    ),
    _I.REFERENCE_COUNT: checks.reference_count,
    _I.PARENT_DEVICE: lambda d: checks.handle_of(d.parent),
    _I.PARTITION_TYPE: lambda d: words(d.partition),
    _I.PARTITION_MAX_SUB_DEVICES: lambda d: uint(_max_parts(d)),
    _I.PARTITION_PROPERTIES: lambda d: words(
        [PartitionProperty.EQUALLY, PartitionProperty.BY_COUNTS] if _max_parts(d) else [0]
    ),
    **{
        getattr(_I, f"NATIVE_VECTOR_WIDTH_{name}"): _native_width(size)
        for name, size in _TYPE_BYTES.items()
    },
}


def clGetDeviceInfo(handle: int, name: int, room: int, value: int, size_pointer: int) -> None:
    device = DEVICES[handle]
    if name in device.facts.extra_queries:
        data = device.facts.extra_queries[name]
    elif name in _FIXED:
        data = _FIXED[name]
    elif name in _WITH_IMAGES:
        data = _WITH_IMAGES[name] if device.has_images else bytes(len(_WITH_IMAGES[name]))
    else:
        data = checks.look_up(_QUERIES, device, name, DeviceInfo)
    checks.answer(data, room, value, size_pointer)


clRetainDevice, clReleaseDevice = checks.counting_functions(DEVICES)


def clCreateSubDevices(
    handle: int, properties: int, room: int, out_devices: int, count_pointer: int
) -> None:
    device = DEVICES[handle]
    checks.require(properties, "properties")
    counts, partition = _read_partition(device, properties)
    if out_devices:
        if room < len(counts):
            sentence = f"num_devices is {room}, but the partition has {len(counts)} parts"
            raise CLError(Status.INVALID_VALUE, sentence)
        parts = [Device(device.processor.partition(units), device, partition) for units in counts]
        _native.write(out_devices, words([part.handle for part in parts]))
    checks.write_count(count_pointer, len(counts))


def _read_partition(device: Device, properties: int) -> tuple[list[int], list[int]]:
    """The compute units of each part, and the properties as a query gives them back."""
    scheme, units = _native.read_word(properties), _max_parts(device)
    if not units or scheme not in (PartitionProperty.EQUALLY, PartitionProperty.BY_COUNTS):
        sentence = f"the device cannot be partitioned by {PartitionProperty.name_of(scheme)}"
        raise CLError(Status.INVALID_VALUE, sentence)
    if scheme == PartitionProperty.EQUALLY:
        each = _native.read_word(properties + 8)
        if not 1 <= each <= units:
            sentence = f"a part must have from 1 to {units} compute units, not {each}"
            status = Status.INVALID_DEVICE_PARTITION_COUNT if each else Status.INVALID_VALUE
            raise CLError(status, sentence)
        if each == units:
            raise CLError(Status.DEVICE_PARTITION_FAILED, "such a part would be the whole device")
        return [each] * (units // each), [scheme, each, 0]
    counts: list[int] = []
    while sum(counts) <= units and (count := _native.read_word(properties + 8 * len(counts) + 8)):
        counts.append(count)
    if not 1 <= sum(counts) <= units:
        sentence = f"the parts must have from 1 to {units} compute units in all"
        raise CLError(Status.INVALID_DEVICE_PARTITION_COUNT, sentence)
    return counts, [scheme, *counts, PartitionProperty.BY_COUNTS_LIST_END, 0]


def clGetHostTimer(device: int, host_time: int) -> None:
    clGetDeviceAndHostTimer(device, host_time, host_time)


def clGetDeviceAndHostTimer(device: int, device_time: int, host_time: int) -> None:
    """Every device stamps its commands with the host's clock."""
    DEVICES[device]
    checks.require(device_time and host_time, "a timestamp's pointer")
    now = time.monotonic_ns()
    _native.write_word(device_time, now)
    _native.write_word(host_time, now)
