"""What the SPIR-V reader takes: one list for the reader and for the device queries."""

MAGIC = 0x07230203
VERSIONS = ((1, 0), (1, 1), (1, 2), (1, 3), (1, 4))
MAX_MODULE_BYTES = 256 * 2**20
INSTRUCTION_SETS = ("OpenCL.std", "OpenCL.DebugInfo.100")

EXTENSIONS = (
    "SPV_EXT_optnone",
    "SPV_EXT_shader_atomic_float16_add",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_INTEL_fp_fast_math_mode",
    "SPV_INTEL_memory_access_aliasing",
    "SPV_INTEL_subgroups",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_shader_clock",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_uniform_group_instructions",
)

CAPABILITIES = {
    "Addresses": 4,
    "Linkage": 5,
    "Kernel": 6,
    "Vector16": 7,
    "Float16Buffer": 8,
    "Float16": 9,
    "Float64": 10,
    "Int64": 11,
    "Int64Atomics": 12,
    "ImageBasic": 13,
    "ImageReadWrite": 14,
    "Groups": 18,
    "LiteralSampler": 20,
    "Int16": 22,
    "GenericPointer": 38,
    "Int8": 39,
    "Sampled1D": 43,
    "Image1D": 44,
    "SampledBuffer": 46,
    "ImageBuffer": 47,
    "SubgroupDispatch": 58,
    "GroupNonUniform": 61,
    "GroupNonUniformVote": 62,
    "GroupNonUniformArithmetic": 63,
    "GroupNonUniformBallot": 64,
    "GroupNonUniformShuffle": 65,
    "GroupNonUniformShuffleRelative": 66,
    "GroupNonUniformClustered": 67,
    "ShaderClockKHR": 5055,
    "SubgroupShuffleINTEL": 5568,
    "SubgroupBufferBlockIOINTEL": 5569,
    "SubgroupImageBlockIOINTEL": 5570,
    "AtomicFloat32MinMaxEXT": 5612,
    "AtomicFloat64MinMaxEXT": 5613,
    "AtomicFloat16MinMaxEXT": 5616,
    "ExpectAssumeKHR": 5629,
    "FPFastMathModeINTEL": 5837,
    "MemoryAccessAliasingINTEL": 5910,
    "DotProductInputAll": 6016,
    "DotProductInput4x8Bit": 6017,
    "DotProductInput4x8BitPacked": 6018,
    "DotProduct": 6019,
    "BitInstructions": 6025,
    "GroupNonUniformRotateKHR": 6026,
    "AtomicFloat32AddEXT": 6033,
    "AtomicFloat64AddEXT": 6034,
    "OptNoneEXT": 6094,
    "AtomicFloat16AddEXT": 6095,
    "GroupUniformArithmeticKHR": 6400,
}


def is_spirv(data: bytes) -> bool:
    """In either order of bytes."""
    return data[:4] in (MAGIC.to_bytes(4, "little"), MAGIC.to_bytes(4, "big"))
