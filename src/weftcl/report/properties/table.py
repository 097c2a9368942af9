"""Every property, in clinfo's order: its label, its name, its kind and when it applies."""

from collections.abc import Iterable

from weftcl.report.model import FP16_EXTENSIONS, FP64_EXTENSIONS, KERNEL_MULTIPLE
from weftcl.report.properties import conditions as c
from weftcl.report.properties import kinds as k
from weftcl.report.properties import structures as s
from weftcl.report.properties import vocabularies as v
from weftcl.report.properties.rows import (
    Checklist,
    Group,
    Heading,
    HostQueue,
    IdRanges,
    Joined,
    Line,
    NvidiaTopology,
    Precision,
    Property,
    Row,
    SharedVirtualMemory,
    VectorWidth,
    device_property,
)

IMAGE_FORMATS = "CL_SUPPORTED_IMAGE_FORMATS"
"""Our name for what clGetSupportedImageFormats answers."""


def _platform(label: str, name: str, kind: k.Kind[k.T], applies: c.Condition = c.always) -> Line:
    return Line(f"Platform {label}", f"CL_PLATFORM_{name}", kind, applies)


def _major_minor(label: str, name: str, applies: c.Condition) -> Joined:
    parts = (device_property(name.format(part), k.UINT, applies) for part in ("MAJOR", "MINOR"))
    return Joined(label, "{0}.{1}", *parts)


def _image_size(label: str, name: str, applies: c.Condition, *depth: str) -> Joined:
    sides = (device_property(name.format(x), k.SIZE, applies) for x in ("HEIGHT", "WIDTH", *depth))
    return Joined(label, "{1}x{0}x{2} pixels" if depth else "{1}x{0} pixels", *sides)


def _usm(label: str, name: str) -> Line:
    return Line(f"{label} (Intel)", f"{name}_MEM_CAPABILITIES_INTEL", v.USM, c.INTEL_USM)


def _fp_atomics(scalar: str) -> Checklist:
    label = f"{scalar}-precision Floating-point atomic capabilities"
    name = f"{scalar.upper()}_FP_ATOMIC_CAPABILITIES_EXT"
    return Checklist(label, name, v.FP_ATOMICS, c.ON_REQUEST)


def _accelerations(label: str, name: str) -> Line:
    name = f"INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_{name}_KHR"
    kind = s.Accelerations("accelerated", v.DOT_PRODUCTS)
    return Line(f"Accelerated {label} dot products", name, kind, c.ON_REQUEST)


# A row stays on one line, however long, so that the table reads as a table.
# ruff: noqa: E501
# fmt: off
PLATFORM_ROWS: tuple[Row, ...] = (
    _platform("Name", "NAME", k.TEXT),
    _platform("Vendor", "VENDOR", k.TEXT),
    _platform("Version", "VERSION", k.TEXT),
    _platform("Profile", "PROFILE", k.TEXT),
    _platform("Extensions", "EXTENSIONS", k.EXTENSIONS),
    _platform("Extensions with Version", "EXTENSIONS_WITH_VERSION", k.VERSIONS, c.platform_since(3, 0)),
    _platform("Numeric Version", "NUMERIC_VERSION", k.VERSION, c.platform_since(3, 0)),
    _platform("Extensions function suffix", "ICD_SUFFIX_KHR", k.TEXT, c.platform_has("cl_khr_icd")),
    _platform("Max metadata object keys (AMD)", "MAX_KEYS_AMD", k.SIZE, c.platform_has("cl_amd_object_metadata")),
    _platform("Host timer resolution", "HOST_TIMER_RESOLUTION", k.NANOSECONDS, c.platform_since(2, 1)),
    _platform("External memory handle types", "EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR", v.MEMORY_HANDLES, c.platform_has("cl_khr_external_memory")),
    _platform("Semaphore types", "SEMAPHORE_TYPES_KHR", v.SEMAPHORES, c.platform_has("cl_khr_semaphore")),
    _platform("External semaphore import types", "SEMAPHORE_IMPORT_HANDLE_TYPES_KHR", v.SEMAPHORE_HANDLES, c.platform_has("cl_khr_external_semaphore")),
    _platform("External semaphore export types", "SEMAPHORE_EXPORT_HANDLE_TYPES_KHR", v.SEMAPHORE_HANDLES, c.platform_has("cl_khr_external_semaphore")),
)

LOADER_ROWS: tuple[Row, ...] = (
    Line("ICD loader Name", "CL_ICDL_NAME", k.TEXT),
    Line("ICD loader Vendor", "CL_ICDL_VENDOR", k.TEXT),
    Line("ICD loader Version", "CL_ICDL_VERSION", k.TEXT),
    Line("ICD loader Profile", "CL_ICDL_OCL_VERSION", k.TEXT),
)

_IDENTITY = (
    Line("Device Name", "NAME", k.TEXT),
    Line("Device Vendor", "VENDOR", k.TEXT),
    Line("Device Vendor ID", "VENDOR_ID", k.HEX),
    Line("Device Version", "VERSION", k.TEXT),
    Line("Device UUID", "UUID_KHR", s.Identifier(4, 2, 2, 2, 6), c.UUID),
    Line("Driver UUID", "CL_DRIVER_UUID_KHR", s.Identifier(4, 2, 2, 2, 6), c.UUID),
    Line("Valid Device LUID", "LUID_VALID_KHR", k.BOOL, c.UUID),
    Line("Device LUID", "LUID_KHR", s.Identifier(2, 6), c.UUID),
    Line("Device Node Mask", "NODE_MASK_KHR", k.HEX, c.UUID),
    Line("Device Numeric Version", "NUMERIC_VERSION", k.VERSION, c.VERSIONED),
    Line("Driver Version", "CL_DRIVER_VERSION", k.TEXT),
    Line("Device OpenCL C Version", "OPENCL_C_VERSION", k.TEXT, c.V11),
    Line("Device OpenCL C Numeric Version", "OPENCL_C_NUMERIC_VERSION_KHR", k.VERSION, c.has("cl_khr_extended_versioning")),
    Line("Device OpenCL C all versions", "OPENCL_C_ALL_VERSIONS", k.VERSIONS, c.V30),
    Line("Device OpenCL C features", "OPENCL_C_FEATURES", k.VERSIONS, c.V30),
    Line("Device C++ for OpenCL Numeric Version", "CXX_FOR_OPENCL_NUMERIC_VERSION_EXT", k.VERSION, c.has("cl_ext_cxx_for_opencl")),
    Line("Latest conformance test passed", "LATEST_CONFORMANCE_VERSION_PASSED", k.TEXT, c.V30),
    Line("Device Type", "TYPE", v.DEVICE_TYPE),
    Line("Device Board Name (AMD)", "BOARD_NAME_AMD", k.TEXT, c.AMD),
    Line("Device PCI-e ID (AMD)", "PCIE_ID_AMD", k.HEX, c.AMD_GPU),
    Line("Device Topology (AMD)", "TOPOLOGY_AMD", s.AmdTopology(), c.AMD),
    NvidiaTopology("Device Topology (NV)"),
    Line("Device PCI bus info (KHR)", "PCI_BUS_INFO_KHR", s.PciAddress(), c.has("cl_khr_pci_bus_info")),
    Line("Device Profile", "PROFILE", k.TEXT),
    Line("Device Available", "AVAILABLE", k.BOOL),
    Line("Compiler Available", "COMPILER_AVAILABLE", k.BOOL),
    Line("Linker Available", "LINKER_AVAILABLE", k.BOOL, c.V12),
)

_COMPUTE = (
    Line("Max compute units", "MAX_COMPUTE_UNITS", k.UINT),
    IdRanges("Available core IDs (ARM)", "COMPUTE_UNITS_BITFIELD_ARM", s.IdMask(8), c.both(c.has("cl_arm_core_id"), c.platform_since(1, 2))),
    IdRanges("Available job slots (ARM)", "JOB_SLOTS_ARM", s.IdMask(4), c.has("cl_arm_job_slot_selection")),
    Line("SIMD per compute unit (AMD)", "SIMD_PER_COMPUTE_UNIT_AMD", k.UINT, c.AMD_GPU),
    Line("SIMD width (AMD)", "SIMD_WIDTH_AMD", k.UINT, c.AMD_GPU),
    Line("SIMD instruction width (AMD)", "SIMD_INSTRUCTION_WIDTH_AMD", k.UINT, c.AMD_GPU),
    Line("Max clock frequency", "MAX_CLOCK_FREQUENCY", k.Number(4, "MHz")),
    _major_minor("Compute Capability (NV)", "COMPUTE_CAPABILITY_{}_NV", c.NV),
    _major_minor("Graphics IP (AMD)", "GFXIP_{}_AMD", c.AMD_GPU),
    Line("Device IP (Intel)", "IP_VERSION_INTEL", k.VERSION, c.INTEL_GPU),
    Line("Device ID (Intel)", "ID_INTEL", k.UINT, c.INTEL_GPU),
    Line("Slices (Intel)", "NUM_SLICES_INTEL", k.UINT, c.INTEL_GPU),
    Line("Sub-slices per slice (Intel)", "NUM_SUB_SLICES_PER_SLICE_INTEL", k.UINT, c.INTEL_GPU),
    Line("EUs per sub-slice (Intel)", "NUM_EUS_PER_SUB_SLICE_INTEL", k.UINT, c.INTEL_GPU),
    Line("Threads per EU (Intel)", "NUM_THREADS_PER_EU_INTEL", k.UINT, c.INTEL_GPU),
    Line("Feature capabilities (Intel)", "FEATURE_CAPABILITIES_INTEL", v.INTEL_FEATURES, c.INTEL_GPU),
    Line("Core Temperature (Altera)", "CORE_TEMPERATURE_ALTERA", k.Number(4, " C"), c.has("cl_altera_device_temperature")),
    Heading("Device Partition", {"core": "PARTITION_MAX_SUB_DEVICES", "cl_ext_device_fission": "PARTITION_TYPES_EXT"}),
    Line("  Max number of sub-devices", "PARTITION_MAX_SUB_DEVICES", k.UINT, c.V12),
    Line("  Supported partition types", "PARTITION_PROPERTIES", v.PARTITIONS, c.V12),
    Line("  Supported affinity domains", "PARTITION_AFFINITY_DOMAIN", v.AFFINITY, c.V12),
    Line("  Supported partition types (ext)", "PARTITION_TYPES_EXT", v.PARTITIONS_EXT, c.FISSION),
    Line("  Supported affinity domains (ext)", "AFFINITY_DOMAINS_EXT", v.AFFINITY_EXT, c.FISSION),
    Line("Max work item dimensions", "MAX_WORK_ITEM_DIMENSIONS", k.UINT),
    Line("Max work item sizes", "MAX_WORK_ITEM_SIZES", k.Numbers("N", "x")),
    Line("Max work group size", "MAX_WORK_GROUP_SIZE", k.SIZE),
    Line("Preferred work group size (AMD)", "PREFERRED_WORK_GROUP_SIZE_AMD", k.SIZE, c.AMD_V4),
    Line("Max work group size (AMD)", "MAX_WORK_GROUP_SIZE_AMD", k.SIZE, c.AMD_V4),
    Line("Preferred work group size multiple (device)", "PREFERRED_WORK_GROUP_SIZE_MULTIPLE", k.SIZE, c.V30),
    Line("Preferred work group size multiple (kernel)", KERNEL_MULTIPLE, k.SIZE, c.both(c.V11, c.is_set("CL_DEVICE_COMPILER_AVAILABLE"))),
    Line("Warp size (NV)", "WARP_SIZE_NV", k.UINT, c.NV),
    Line("Wavefront width (AMD)", "WAVEFRONT_WIDTH_AMD", k.UINT, c.AMD_GPU),
    Line("Max sub-groups per work group", "MAX_NUM_SUB_GROUPS", k.UINT, c.V21),
    Line("Max named sub-group barriers", "MAX_NAMED_BARRIER_COUNT_KHR", k.UINT, c.has("cl_khr_subgroup_named_barrier")),
    Line("Sub-group sizes (Intel)", "SUB_GROUP_SIZES_INTEL", k.Numbers("N"), c.has("cl_intel_required_subgroup_size")),
    Group(
        "Preferred / native vector sizes",
        *(VectorWidth(scalar, c.V11) for scalar in ("char", "short", "int", "long")),
        VectorWidth("half", c.V11, *FP16_EXTENSIONS),
        VectorWidth("float", c.V11),
        VectorWidth("double", c.V11, *FP64_EXTENSIONS),
    ),
    Precision("Half", v.OTHER_FP_CONFIG, c.FP16, *FP16_EXTENSIONS),
    Precision("Single", v.SINGLE_CONFIG),
    Precision("Double", v.OTHER_FP_CONFIG, c.FP64, *FP64_EXTENSIONS),
    Joined("Address bits", "{0}, {1}", device_property("ADDRESS_BITS", k.UINT), device_property("ENDIAN_LITTLE", k.ENDIAN)),
)

_GLOBAL_MEMORY = (
    Line("External memory handle types", "EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR", v.MEMORY_HANDLES, c.has("cl_khr_external_memory")),
    Line("External memory assume linear img handle types", "EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR", v.MEMORY_HANDLES, c.ON_REQUEST),
    Line("Semaphore types", "SEMAPHORE_TYPES_KHR", v.SEMAPHORES, c.has("cl_khr_semaphore")),
    Line("External semaphore import types", "SEMAPHORE_IMPORT_HANDLE_TYPES_KHR", v.SEMAPHORE_HANDLES, c.has("cl_khr_external_semaphore")),
    Line("External semaphore export types", "SEMAPHORE_EXPORT_HANDLE_TYPES_KHR", v.SEMAPHORE_HANDLES, c.has("cl_khr_external_semaphore")),
    Line("Global memory size", "GLOBAL_MEM_SIZE", k.MEMORY),
    Line("Global free memory (AMD)", "GLOBAL_FREE_MEMORY_AMD", s.FreeMemory(), c.AMD_GPU),
    Line("Global memory channels (AMD)", "GLOBAL_MEM_CHANNELS_AMD", k.UINT, c.AMD_GPU),
    Line("Global memory banks per channel (AMD)", "GLOBAL_MEM_CHANNEL_BANKS_AMD", k.UINT, c.AMD_GPU),
    Line("Global memory bank width (AMD)", "GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD", k.BYTES, c.AMD_GPU),
    Line("Error Correction support", "ERROR_CORRECTION_SUPPORT", k.BOOL),
    Line("Max memory allocation", "MAX_MEM_ALLOC_SIZE", k.MEMORY),
    Line("Unified memory for Host and Device", "HOST_UNIFIED_MEMORY", k.BOOL, c.V11),
    Line("Integrated memory (NV)", "INTEGRATED_MEMORY_NV", k.BOOL, c.NV),
    SharedVirtualMemory("Shared Virtual Memory (SVM) capabilities", "SVM_CAPABILITIES", v.SVM, c.either(c.V20, c.has("cl_amd_svm"))),
    Checklist("Shared Virtual Memory (SVM) capabilities (ARM)", "SVM_CAPABILITIES_ARM", v.SVM, c.has("cl_arm_shared_virtual_memory")),
    Heading("Unified Shared Memory (USM)", {"cl_intel_unified_shared_memory": "HOST_MEM_CAPABILITIES_INTEL"}),
    _usm("Host USM capabilities", "HOST"),
    _usm("Device USM capabilities", "DEVICE"),
    _usm("Single-Device USM caps", "SINGLE_DEVICE_SHARED"),
    _usm("Cross-Device USM caps", "CROSS_DEVICE_SHARED"),
    _usm("Shared System USM caps", "SHARED_SYSTEM"),
    Line("Minimum alignment for any data type", "MIN_DATA_TYPE_ALIGN_SIZE", k.BYTES),
    Line("Alignment of base address", "MEM_BASE_ADDR_ALIGN", k.BitCount(4)),
    Line("Page size (QCOM)", "PAGE_SIZE_QCOM", k.SIZE_BYTES, c.QCOM),
    Line("External memory padding (QCOM)", "EXT_MEM_PADDING_IN_BYTES_QCOM", k.SIZE_BYTES, c.QCOM),
    Group(
        "Preferred alignment for atomics",
        Line("  SVM", "PREFERRED_PLATFORM_ATOMIC_ALIGNMENT", k.BYTES, c.V20),
        Line("  Global", "PREFERRED_GLOBAL_ATOMIC_ALIGNMENT", k.BYTES, c.V20),
        Line("  Local", "PREFERRED_LOCAL_ATOMIC_ALIGNMENT", k.BYTES, c.V20),
    ),
    Line("Atomic memory capabilities", "ATOMIC_MEMORY_CAPABILITIES", v.ATOMICS, c.V30),
    Line("Atomic fence capabilities", "ATOMIC_FENCE_CAPABILITIES", v.ATOMICS, c.V30),
    *map(_fp_atomics, ("Half", "Single", "Double")),
    Line("Max size for global variable", "MAX_GLOBAL_VARIABLE_SIZE", k.MEMORY, c.V20),
    Line("Preferred total size of global vars", "GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE", k.MEMORY, c.V20),
    Line("Global Memory cache type", "GLOBAL_MEM_CACHE_TYPE", v.CACHE_TYPE),
    Line("Global Memory cache size", "GLOBAL_MEM_CACHE_SIZE", k.MEMORY, c.CACHE),
    Line("Global Memory cache line size", "GLOBAL_MEM_CACHELINE_SIZE", k.BYTES, c.CACHE),
)

_OTHER_MEMORY = (
    Line("Image support", "IMAGE_SUPPORT", k.BOOL),
    Line("  Max number of samplers per kernel", "MAX_SAMPLERS", k.UINT, c.IMAGES),
    Line("  Max size for 1D images from buffer", "IMAGE_MAX_BUFFER_SIZE", k.PIXELS, c.IMAGES_12),
    Line("  Max 1D or 2D image array size", "IMAGE_MAX_ARRAY_SIZE", k.IMAGE_COUNT, c.IMAGES_12),
    Line("  Base address alignment for 2D image buffers", "IMAGE_BASE_ADDRESS_ALIGNMENT", k.SIZE_BYTES, c.BUFFER_IMAGES),
    Line("  Pitch alignment for 2D image buffers", "IMAGE_PITCH_ALIGNMENT", k.PIXELS, c.BUFFER_IMAGES),
    _image_size("  Max 2D image size", "IMAGE2D_MAX_{}", c.IMAGES),
    _image_size("  Max planar YUV image size", "PLANAR_YUV_MAX_{}_INTEL", c.has("cl_intel_planar_yuv")),
    _image_size("  Max 3D image size", "IMAGE3D_MAX_{}", c.IMAGES, "DEPTH"),
    Line("  Max number of read image args", "MAX_READ_IMAGE_ARGS", k.UINT, c.IMAGES),
    Line("  Max number of write image args", "MAX_WRITE_IMAGE_ARGS", k.UINT, c.IMAGES),
    Line("  Max number of read/write image args", "MAX_READ_WRITE_IMAGE_ARGS", k.UINT, c.IMAGES_20),
    Line("  Supported image formats", IMAGE_FORMATS, s.ImageFormats(), c.IMAGES),
    Line("Pipe support", "PIPE_SUPPORT", k.BOOL, c.V30),
    Line("Max number of pipe args", "MAX_PIPE_ARGS", k.UINT, c.V20),
    Line("Max active pipe reservations", "PIPE_MAX_ACTIVE_RESERVATIONS", k.UINT, c.V20),
    Line("Max pipe packet size", "PIPE_MAX_PACKET_SIZE", k.Memory(4), c.V20),
    Line("Local memory type", "LOCAL_MEM_TYPE", v.LOCAL_TYPE),
    Line("Local memory size", "LOCAL_MEM_SIZE", k.MEMORY, c.is_set("CL_DEVICE_LOCAL_MEM_TYPE")),
    Line("Local memory size per CU (AMD)", "LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD", k.MEMORY, c.AMD_GPU),
    Line("Local memory banks (AMD)", "LOCAL_MEM_BANKS_AMD", k.UINT, c.AMD_GPU),
    Line("Registers per block (NV)", "REGISTERS_PER_BLOCK_NV", k.UINT, c.NV),
    Line("Max number of constant args", "MAX_CONSTANT_ARGS", k.UINT),
    Line("Max constant buffer size", "MAX_CONSTANT_BUFFER_SIZE", k.MEMORY),
    Line("Preferred constant buffer size (AMD)", "PREFERRED_CONSTANT_BUFFER_SIZE_AMD", k.MEMORY, c.AMD_V4),
    Line("Generic address space support", "GENERIC_ADDRESS_SPACE_SUPPORT", k.BOOL, c.V30),
    Line("Max size of kernel argument", "MAX_PARAMETER_SIZE", k.MEMORY),
    Line("Max number of atomic counters", "MAX_ATOMIC_COUNTERS_EXT", k.SIZE, c.has("cl_ext_atomic_counters_64")),
)

_QUEUES = (
    HostQueue("Queue properties", "QUEUE_PROPERTIES", v.QUEUE, c.unless(c.V20)),
    HostQueue("Queue properties (on host)", "QUEUE_ON_HOST_PROPERTIES", v.QUEUE, c.V20),
    Line("Device enqueue capabilities", "DEVICE_ENQUEUE_CAPABILITIES", v.ENQUEUE, c.V30),
    Checklist("Queue properties (on device)", "QUEUE_ON_DEVICE_PROPERTIES", v.QUEUE, c.V20),
    Line("  Preferred size", "QUEUE_ON_DEVICE_PREFERRED_SIZE", k.MEMORY, c.V20),
    Line("  Max size", "QUEUE_ON_DEVICE_MAX_SIZE", k.MEMORY, c.V20),
    Line("Max queues on device", "MAX_ON_DEVICE_QUEUES", k.UINT, c.V20),
    Line("Max events on device", "MAX_ON_DEVICE_EVENTS", k.UINT, c.V20),
    Line("Device queue families", "QUEUE_FAMILY_PROPERTIES_INTEL", s.QueueFamilies(), c.has("cl_intel_command_queue_families")),
    Line("Command buffer capabilities", "COMMAND_BUFFER_CAPABILITIES_KHR", v.COMMAND_BUFFER, c.has("cl_khr_command_buffer")),
    Checklist("  Required queue properties for command buffer", "COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR", v.QUEUE, c.has("cl_khr_command_buffer")),
    Checklist("  Supported queue properties for command buffer", "COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR", v.QUEUE, c.ON_REQUEST),
    Line("Mutable dispatch capabilities", "MUTABLE_DISPATCH_CAPABILITIES_KHR", v.MUTABLE_DISPATCH, c.has("cl_khr_mutable_dispatch")),
    Line("Terminate capability (1.2 define)", "TERMINATE_CAPABILITY_KHR_1x", v.TERMINATE, c.has("cl_khr_terminate_context")),
    Line("Terminate capability (2.x and later)", "TERMINATE_CAPABILITY_KHR", v.TERMINATE, c.has("cl_khr_terminate_context")),
    Line("Controlled termination caps. (ARM)", "CONTROLLED_TERMINATION_CAPABILITIES_ARM", v.ARM_TERMINATE, c.has("cl_arm_controlled_kernel_termination")),
    Line("Prefer user sync for interop", "PREFERRED_INTEROP_USER_SYNC", k.BOOL, c.V12),
    Line("Number of simultaneous interops (Intel)", "NUM_SIMULTANEOUS_INTEROPS_INTEL", k.UINT, c.has("cl_intel_simultaneous_sharing")),
    Line("Simultaneous interops", "SIMULTANEOUS_INTEROPS_INTEL", s.InteropGroups(), c.has("cl_intel_simultaneous_sharing")),
    Line("Number of P2P devices (AMD)", "NUM_P2P_DEVICES_AMD", k.UINT, c.has("cl_amd_copy_buffer_p2p")),
    Line("P2P devices (AMD)", "P2P_DEVICES_AMD", s.Handles(), c.is_set("CL_DEVICE_NUM_P2P_DEVICES_AMD")),
    Line("Profiling timer resolution", "PROFILING_TIMER_RESOLUTION", k.NANOSECONDS),
    Line("Profiling timer offset since Epoch (AMD)", "PROFILING_TIMER_OFFSET_AMD", k.Timestamp(8), c.AMD),
)

_EXECUTION = (
    Checklist("Execution capabilities", "EXECUTION_CAPABILITIES", v.EXECUTION),
    Line("  Non-uniform work-groups", "NON_UNIFORM_WORK_GROUP_SUPPORT", k.BOOL, c.V30),
    Line("  Work-group collective functions", "WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT", k.BOOL, c.V30),
    Line("  Sub-group independent forward progress", "SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS", k.BOOL, c.V21),
    Line("  Thread trace supported (AMD)", "THREAD_TRACE_SUPPORTED_AMD", k.BOOL, c.AMD_GPU),
    Line("  Kernel execution timeout (NV)", "KERNEL_EXEC_TIMEOUT_NV", k.BOOL, c.NV),
    Line("  Concurrent copy and kernel execution (NV)", "GPU_OVERLAP_NV", k.BOOL, c.NV),
    Line("    Number of async copy engines", "ATTRIBUTE_ASYNC_ENGINE_COUNT_NV", k.UINT, c.NV),
    Line("  Number of async queues (AMD)", "AVAILABLE_ASYNC_QUEUES_AMD", k.UINT, c.AMD_V4),
    Line("  Max real-time compute queues (AMD)", "MAX_REAL_TIME_COMPUTE_QUEUES_AMD", k.UINT, c.AMD_V4),
    Line("  Max real-time compute units (AMD)", "MAX_REAL_TIME_COMPUTE_UNITS_AMD", k.UINT, c.AMD_V4),
    Line("  Scheduling controls (ARM)", "SCHEDULING_CONTROLS_CAPABILITIES_ARM", v.ARM_SCHEDULING, c.has("cl_arm_scheduling_controls")),
    Line("  Supported reg allocs (ARM)", "SUPPORTED_REGISTER_ALLOCATIONS_ARM", k.Numbers("i"), c.holds("CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM", "CL_DEVICE_SCHEDULING_REGISTER_ALLOCATION_ARM")),
    Line("  Max warps/CU (ARM)", "MAX_WARP_COUNT_ARM", k.UINT, c.is_set("CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM")),
    Line("  IL version", "IL_VERSION", k.TEXT, c.either(c.V21, c.has("cl_khr_il_program"))),
    Line("  ILs with version", "ILS_WITH_VERSION", k.VERSIONS, c.VERSIONED),
    Line("  SPIR versions", "SPIR_VERSIONS", k.TEXT, c.has("cl_khr_spir")),
    Line("SPIR-V extended instruction sets", "SPIRV_EXTENDED_INSTRUCTION_SETS_KHR", s.NamePointers(), c.ON_REQUEST),
    Line("SPIR-V extensions", "SPIRV_EXTENSIONS_KHR", s.NamePointers(), c.ON_REQUEST),
    Line("SPIR-V capabilities", "SPIRV_CAPABILITIES_KHR", k.Numbers("I"), c.ON_REQUEST),
    Line("Integer dot product capabilities", "INTEGER_DOT_PRODUCT_CAPABILITIES_KHR", v.DOT_PRODUCT_INPUTS, c.ON_REQUEST),
    _accelerations("8-bit", "8BIT"),
    _accelerations("packed", "4x8BIT_PACKED"),
    Line("Kernel clock scopes", "KERNEL_CLOCK_CAPABILITIES_KHR", v.KERNEL_CLOCKS, c.ON_REQUEST),
    Line("printf() buffer size", "PRINTF_BUFFER_SIZE", k.MEMORY, c.V12),
    Line("Built-in kernels", "BUILT_IN_KERNELS", k.TEXT, c.V12),
    Line("Built-in kernels with version", "BUILT_IN_KERNELS_WITH_VERSION", k.VERSIONS, c.VERSIONED),
    Line("Motion Estimation accelerator version (Intel)", "ME_VERSION_INTEL", k.UINT, c.has("cl_intel_advanced_motion_estimation")),
    Line("  Device-side AVC Motion Estimation version", "AVC_ME_VERSION_INTEL", k.UINT, c.INTEL_AVC),
    Line("    Supports texture sampler use", "AVC_ME_SUPPORTS_TEXTURE_SAMPLER_USE_INTEL", k.BOOL, c.INTEL_AVC),
    Line("    Supports preemption", "AVC_ME_SUPPORTS_PREEMPTION_INTEL", k.BOOL, c.INTEL_AVC),
    Line("Device Extensions", "EXTENSIONS", k.EXTENSIONS),
    Line("Device Extensions with Version", "EXTENSIONS_WITH_VERSION", k.VERSIONS, c.VERSIONED),
)
# fmt: on

DEVICE_ROWS: tuple[Row, ...] = (
    *_IDENTITY,
    *_COMPUTE,
    *_GLOBAL_MEMORY,
    *_OTHER_MEMORY,
    *_QUEUES,
    *_EXECUTION,
)


def _by_name(rows: Iterable[Row]) -> dict[str, Property]:
    return {prop.name: prop for row in rows for prop in row.properties}


PLATFORM_PROPERTIES = _by_name(PLATFORM_ROWS)
DEVICE_PROPERTIES = _by_name(DEVICE_ROWS)
LOADER_PROPERTIES = _by_name(LOADER_ROWS)
PROPERTIES = PLATFORM_PROPERTIES | DEVICE_PROPERTIES | LOADER_PROPERTIES

_NULL_TYPES = ("DEFAULT", "CPU", "GPU", "ACCELERATOR", "CUSTOM", "ALL")
NULL_NAME = "clGetPlatformInfo(NULL, CL_PLATFORM_NAME, ...)"
NULL_DEVICES = "clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, ...)"
NULL_DEFAULT_CONTEXT = "clCreateContext(NULL, ...) [default]"
NULL_OTHER_CONTEXT = "clCreateContext(NULL, ...) [other]"
NULL_CONTEXT_OF_TYPE = {
    name: f"clCreateContextFromType(NULL, CL_DEVICE_TYPE_{name})" for name in _NULL_TYPES
}
