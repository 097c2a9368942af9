"""The named constants that properties hold, with the words that clinfo and AMD's tool print.

Misspellings are clinfo's: scripts look for them.
"""

from weftcl.report.properties.symbols import Bits, Choice, Choices, Switches, Symbols


def _run(first: int, pattern: str, **words: str | tuple[str, ...]) -> Symbols:
    """Consecutive numbers from `first`, each named by `pattern` around its keyword."""
    return {
        number: (pattern.format(name), *([spelled] if isinstance(spelled, str) else spelled))
        for number, (name, spelled) in enumerate(words.items(), first)
    }


def _bits(first: int, pattern: str, **words: str | tuple[str, ...]) -> Symbols:
    return {1 << bit: spellings for bit, spellings in _run(first, pattern, **words).items()}


_NONE: Symbols = {0: ("CL_NONE", "None")}
_TYPES = _bits(
    0,
    "CL_DEVICE_TYPE_{}",
    DEFAULT="Default",
    CPU="CPU",
    GPU="GPU",
    ACCELERATOR=("Accelerator", "CL_DEVICE_TYPE_ACCRLERATOR"),
    CUSTOM="Custom",
)
DEVICE_TYPE = Bits("type", dict(reversed(_TYPES.items())))
CACHE_TYPE = Choice(
    _NONE | _run(1, "CL_{}_CACHE", READ_ONLY=("Read-Only", "Read only"), READ_WRITE="Read/Write")
)
LOCAL_TYPE = Choice(_NONE | _run(1, "CL_{}", LOCAL=("Local", "Scratchpad"), GLOBAL="Global"))

_PARTITION = "CL_DEVICE_PARTITION_{}"
_EVEN_SPLITS = {"EQUALLY": "equally", "BY_COUNTS": "by counts"}
_BY_DOMAIN = {"BY_AFFINITY_DOMAIN": "by affinity domain"}
_BY_NAMES = {"BY_NAMES_INTEL": "by names (Intel)"}
PARTITIONS = Choices(
    "P",
    _NONE
    | _run(0x1086, _PARTITION, **_EVEN_SPLITS, **_BY_DOMAIN)
    | _run(0x4052, _PARTITION, **_BY_NAMES),
)
PARTITIONS_EXT = Choices(
    "Q", _NONE | _run(0x4050, _PARTITION + "_EXT", **_EVEN_SPLITS, **_BY_NAMES, **_BY_DOMAIN)
)
AFFINITY = Bits(
    "domain",
    _bits(
        0,
        "CL_DEVICE_AFFINITY_DOMAIN_{}",
        NUMA="NUMA",
        **{f"L{level}_CACHE": f"L{level} cache" for level in (4, 3, 2, 1)},
        NEXT_PARTITIONABLE="next partitionable",
    ),
)
AFFINITY_EXT = Choices(
    "Q",
    {level: (f"CL_AFFINITY_DOMAIN_L{level}_CACHE_EXT", f"L{level} cache") for level in (1, 2, 3, 4)}
    | _run(0x10, "CL_AFFINITY_DOMAIN_{}_EXT", NUMA="NUMA")
    | _run(0x100, "CL_AFFINITY_DOMAIN_{}_EXT", NEXT_FISSIONABLE="next fissionable"),
)

_FP = _bits(
    0,
    "CL_FP_{}",
    DENORM=("Denormals", "Denorms"),
    INF_NAN=("Infinity and NANs", "Quiet NaNs"),
    ROUND_TO_NEAREST=("Round to nearest", "Round to nearest even"),
    ROUND_TO_ZERO="Round to zero",
    ROUND_TO_INF=("Round to infinity", "Round to +ve and infinity"),
    FMA="IEEE754-2008 fused multiply-add",
    SOFT_FLOAT="Support is emulated in software",
    CORRECTLY_ROUNDED_DIVIDE_SQRT="Correctly-rounded divide and sqrt operations",
)
SINGLE_CONFIG = Switches("config", _FP, ignored=~0xFF)
OTHER_FP_CONFIG = Switches("config", _FP, ignored=~0x7F)
FP_ATOMICS = Switches(
    "config",
    {
        bit: spellings
        for first, space in ((0, "Global"), (16, "Local"))
        for bit, spellings in _bits(
            first,
            f"CL_{space.upper()}_FP_ATOMIC_{{}}_EXT",
            LOAD_STORE=f"{space} Load/Store",
            ADD=f"{space} Add",
            MIN_MAX=f"{space} Min/Max",
        ).items()
    },
)
SVM = Switches(
    "capabilities",
    _bits(
        0,
        "CL_DEVICE_SVM_{}",
        COARSE_GRAIN_BUFFER=("Coarse-grained buffer sharing", "Coarse grain buffer"),
        FINE_GRAIN_BUFFER=("Fine-grained buffer sharing", "Fine grain buffer"),
        FINE_GRAIN_SYSTEM=("Fine-grained system sharing", "Fine grain system"),
        ATOMICS="Atomics",
    ),
)
_QUEUE = _bits(
    0,
    "CL_QUEUE_{}_ENABLE",
    OUT_OF_ORDER_EXEC_MODE=("Out-of-order execution", "Out-of-Order"),
    PROFILING="Profiling",
)
QUEUE = Switches("queue_prop", _QUEUE)
EXECUTION = Switches(
    "type",
    _bits(
        0,
        "CL_EXEC_{}",
        KERNEL=("Run OpenCL kernels", "Execute OpenCL kernels"),
        NATIVE_KERNEL=("Run native kernels", "Execute native function"),
    ),
)
ATOMICS = Bits(
    "capabilities",
    _bits(
        0,
        "CL_DEVICE_ATOMIC_{}",
        ORDER_RELAXED="relaxed",
        ORDER_ACQ_REL="acquire/release",
        ORDER_SEQ_CST="sequentially-consistent",
        SCOPE_WORK_ITEM="work-item scope",
        SCOPE_WORK_GROUP="work-group scope",
        SCOPE_DEVICE="device scope",
        SCOPE_ALL_DEVICES="all-devices scope",
    ),
)
ENQUEUE = Bits(
    "capabilities",
    _bits(
        0,
        "CL_DEVICE_QUEUE_{}",
        SUPPORTED="supported",
        REPLACEABLE_DEFAULT="replaceable default queue",
    ),
)
COMMAND_BUFFER = Bits(
    "capabilities",
    _bits(
        0,
        "CL_COMMAND_BUFFER_CAPABILITY_{}_KHR",
        KERNEL_PRINTF="kernel printf",
        DEVICE_SIDE_ENQUEUE="device side enqueue",
        SIMULTANEOUS_USE="simultaneous use",
        OUT_OF_ORDER="out of order",
    ),
)
MUTABLE_DISPATCH = Bits(
    "capabilities",
    _bits(
        0,
        "CL_MUTABLE_DISPATCH_{}_KHR",
        GLOBAL_OFFSET="Global Offset",
        GLOBAL_SIZE="Local Offset",
        LOCAL_SIZE="Local Size",
        ARGUMENTS="Arguments",
        EXEC_INFO="Exec Info",
    ),
)
DOT_PRODUCT_INPUTS = Bits(
    "capabilities",
    _bits(
        0,
        "CL_DEVICE_INTEGER_DOT_PRODUCT_{}_KHR",
        INPUT_4x8BIT_PACKED="packed 4x8 bits",
        INPUT_4x8BIT="4x8 bits",
    ),
)
DOT_PRODUCTS = _bits(
    0,
    "{}_accelerated",
    signed="signed",
    unsigned="unsigned",
    mixed_signedness="mixed",
    accumulating_saturating_signed="saturating signed",
    accumulating_saturating_unsigned="saturating unsigned",
    accumulating_saturating_mixed_signedness="saturating mixed",
)
KERNEL_CLOCKS = Bits(
    "capabilities",
    _bits(
        0,
        "CL_DEVICE_KERNEL_CLOCK_SCOPE_{}_KHR",
        DEVICE="device",
        WORK_GROUP="work-group",
        SUB_GROUP="sub-group",
    ),
)
TERMINATE = Bits("terminate", _bits(0, "CL_DEVICE_TERMINATE_CAPABILITY_{}_KHR", CONTEXT="Context"))
MEMORY_HANDLES = Choices(
    "I",
    _run(
        0x2060,
        "CL_EXTERNAL_MEMORY_HANDLE_{}_KHR",
        OPAQUE_FD="Opaque FD",
        OPAQUE_WIN32=("Opaqe Win32", "Opaque Win32"),
        OPAQUE_WIN32_KMT="Opaque Win32 KMT",
        D3D11_TEXTURE="D3D11 Texture",
        D3D11_TEXTURE_KMT="D3D11 Texture KMT",
        D3D12_HEAP="D3D12 Heap",
        D3D12_RESOURCE="D3D12 Resource",
        DMA_BUF="DMA buffer",
    ),
)
SEMAPHORES = Choices("I", _run(1, "CL_SEMAPHORE_TYPE_{}_KHR", BINARY="Binary"))
SEMAPHORE_HANDLES = Choices(
    "I",
    _run(
        0x2055,
        "CL_SEMAPHORE_HANDLE_{}_KHR",
        OPAQUE_FD="Opaque FD",
        OPAQUE_WIN32="Opaque Win32",
        OPAQUE_WIN32_KMT="Opaque Win32 KMT",
        SYNC_FD="Sync FD",
        D3D12_FENCE="D3D12 Fence",
    ),
)

ARM_TERMINATE = Bits(
    "terminate",
    _bits(
        0,
        "CL_DEVICE_CONTROLLED_TERMINATION_{}_ARM",
        SUCCESS="Controlled Success",
        FAILURE=("Controlled Failurure", "Controlled Failure"),
        QUERY="Query",
    ),
)
ARM_SCHEDULING = Bits(
    "scheduling controls",
    _bits(
        0,
        "CL_DEVICE_SCHEDULING_{}_ARM",
        KERNEL_BATCHING="Kernel batching",
        WORKGROUP_BATCH_SIZE="Work-group batch size",
        WORKGROUP_BATCH_SIZE_MODIFIER="Work-group batch size modifier",
        DEFERRED_FLUSH="Deferred flush",
        REGISTER_ALLOCATION="Register allocation",
        WARP_THROTTLING="Warp throttling",
        COMPUTE_UNIT_BATCH_QUEUE_SIZE="Compute unit batch queue size",
        COMPUTE_UNIT_LIMIT="Compute unit limit",
    ),
)

INTEL_FEATURES = Bits(
    "features_intel", _bits(0, "CL_DEVICE_FEATURE_FLAG_{}_INTEL", DP4A="DP4A", DPAS="DPAS")
)
USM = Bits(
    "capabilities",
    _bits(
        0,
        "CL_UNIFIED_SHARED_MEMORY_{}_INTEL",
        ACCESS="USM access",
        ATOMIC_ACCESS="USM atomic access",
        CONCURRENT_ACCESS="USM concurrent access",
        CONCURRENT_ATOMIC_ACCESS="USM concurrent atomic access",
    ),
)
_FAMILY = "CL_QUEUE_CAPABILITY_{}_INTEL"
FAMILY_PROPERTIES = Bits("properties", _QUEUE)
FAMILY_CAPABILITIES = Bits(
    "capabilities",
    _bits(
        0,
        _FAMILY,
        CREATE_SINGLE_QUEUE_EVENTS="create single-queue events",
        CREATE_CROSS_QUEUE_EVENTS="create cross-queue events",
        SINGLE_QUEUE_EVENT_WAIT_LIST="single-queue wait list",
        CROSS_QUEUE_EVENT_WAIT_LIST="cross-queue wait list",
    )
    | _bits(
        8,
        _FAMILY,
        TRANSFER_BUFFER="transfer buffer",
        TRANSFER_BUFFER_RECT="transfer buffer rect",
        MAP_BUFFER="map buffer",
        FILL_BUFFER="fill buffer",
        TRANSFER_IMAGE="transfer image",
        MAP_IMAGE="map image",
        FILL_IMAGE="fill image",
        TRANSFER_BUFFER_IMAGE="transfer buffer to image",
        TRANSFER_IMAGE_BUFFER="transfer image to buffer",
    )
    | _bits(
        24, _FAMILY, MARKER="marker enqueue", BARRIER="barrier enqueue", KERNEL="kernel enqueue"
    )
    | _bits(29, "CL_QUEUE_{}_INTEL", NO_SYNC_OPERATIONS="no sync operations"),
)
INTEROPS = (
    _run(
        0x2008,
        "CL_{}_KHR",
        GL_CONTEXT="GL",
        EGL_DISPALY=("EGL", "CL_EGL_DISPLAY_KHR"),
        GLX_DISPLAY="GLX",
        WGL_HDC="WGL",
        CGL_SHAREGROUP="CGL",
    )
    | _run(
        0x2025,
        "CL_CONTEXT_ADAPTER_{}_KHR",
        D3D9="D3D9 (KHR)",
        D3D9EX="D3D9Ex (KHR)",
        DXVA="DXVA (KHR)",
    )
    | {
        0x4014: ("CL_CONTEXT_D3D10_DEVICE_KHR", "D3D10"),
        0x401D: ("CL_CONTEXT_D3D11_DEVICE_KHR", "D3D11"),
        0x4026: ("CL_CONTEXT_D3D9_DEVICE_INTEL", "D3D9 (INTEL)"),
        0x4072: ("CL_CONTEXT_D3D9EX_DEVICE_INTEL", "D3D9Ex (INTEL)"),
        0x4073: ("CL_CONTEXT_DXVA_DEVICE_INTEL", "DXVA (INTEL)"),
        0x4097: ("CL_CONTEXT_VA_API_DISPLAY_INTEL", "VA-API"),
    }
)
