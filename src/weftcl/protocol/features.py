"""What each kind of device offers: one list for the front end and for the device queries."""

from weftcl.protocol.kernel import Target
from weftcl.protocol.tuples import NamedTuple

OPENCL_VERSION = (3, 1)
C_VERSIONS = ((1, 0), (1, 1), (1, 2), (3, 0), (3, 1))
DEFAULT_C_VERSION = (1, 2)
"""What a program gets without `-cl-std`, and what CL_DEVICE_OPENCL_C_VERSION names."""
CXX_VERSION = (1, 0)
"""Of C++ for OpenCL. A `cl_version` has no room for 2021, which is accepted too."""
SPIR_VERSIONS = "1.2"

MAX_SOURCE_BYTES = 64 * 2**20
MAX_PRIVATE_BYTES = 16 * 2**20
"""For one work-item. A kernel that declares more is refused when it is built."""
MAX_VARIABLE_BYTES = 256 * 2**20
"""For all the program-scope variables of a program."""
PRINTF_BUFFER_BYTES = 16 * 2**20


class Features(NamedTuple):
    """Every feature of OpenCL C is at version 3.0.0."""

    extensions: tuple[str, ...]
    c_features: tuple[str, ...]
    sub_group_sizes: tuple[int, ...]
    """Those that a kernel may require."""

    def c_features_in(self, version: tuple[int, int]) -> tuple[str, ...]:
        """Before OpenCL C 2.0, only those of the extensions that work there."""
        return tuple(
            name
            for name in self.c_features
            if version >= (2, 0) or name in (*_DOT_PRODUCTS, *_CLOCKS)
        )


LATER_VERSIONS = {
    "cl_ext_buffer_device_address": (1, 0, 2),
    "cl_khr_command_buffer": (0, 9, 8),
    "cl_khr_command_buffer_mutable_dispatch": (0, 9, 5),
    "cl_khr_integer_dot_product": (2, 0, 0),
    "cl_intel_subgroups_short": (1, 1, 0),
}
"""Of the extensions that are not at version 1.0.0."""
_EXTENSIONS = (
    "cl_ext_buffer_device_address",
    "cl_ext_cxx_for_opencl",
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_command_buffer",
    "cl_khr_command_buffer_mutable_dispatch",
    "cl_khr_depth_images",
    "cl_khr_device_uuid",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_icd",
    "cl_khr_image2d_from_buffer",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_spir",
    "cl_khr_suggested_local_work_size",
)
_SPIRV_EXTENSIONS = (
    "cl_intel_spirv_subgroups",
    "cl_khr_expect_assume",
    "cl_khr_il_program",
    "cl_khr_spirv_extended_debug_info",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_spirv_queries",
)
_USM = "cl_intel_unified_shared_memory"
_C_FEATURES = (
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
)

_SUB_GROUP_EXTENSIONS = (
    "cl_intel_required_subgroup_size",
    "cl_intel_subgroup_local_block_io",
    "cl_intel_subgroups",
    "cl_intel_subgroups_char",
    "cl_intel_subgroups_long",
    "cl_intel_subgroups_short",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
)
_ARITHMETIC_EXTENSIONS = (
    "cl_ext_float_atomics",
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_kernel_clock",
    "cl_khr_work_group_uniform_arithmetic",
)
_CUDA_EXTENSIONS = ("cl_khr_subgroups", "cl_nv_device_attribute_query")
_DOT_PRODUCTS = (
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
)
_CLOCKS = tuple(
    f"__opencl_c_kernel_clock_scope_{scope}" for scope in ("device", "work_group", "sub_group")
)
_FLOAT_ATOMICS = tuple(
    f"__opencl_c_ext_fp{bits}_{space}_atomic_{kind}"
    for kind, sizes in (("load_store", [16]), ("add", [16, 32, 64]), ("min_max", [16, 32, 64]))
    for bits in sizes
    for space in ("global", "local")
)

COMMON_EXTENSIONS = (
    *_EXTENSIONS,
    *_SPIRV_EXTENSIONS,
    *_SUB_GROUP_EXTENSIONS,
    *_ARITHMETIC_EXTENSIONS,
)
"""The platform's. Loaders ask for them at once, so they may not depend on starting CUDA."""
CPU = Features(
    (*COMMON_EXTENSIONS, _USM),
    (*_C_FEATURES, *_DOT_PRODUCTS, *_CLOCKS, *_FLOAT_ATOMICS),
    sub_group_sizes=(4, 8, 16, 32),
)
"""It lacks `cl_khr_subgroups`, which promises that a sub-group may wait for another."""
CUDA = Features((*CPU.extensions, *_CUDA_EXTENSIONS), CPU.c_features, sub_group_sizes=(32,))
CUDA_WITHOUT_SVM = CUDA._replace(extensions=(*COMMON_EXTENSIONS, *_CUDA_EXTENSIONS))


def cuda_target(architecture: str) -> Target:
    """PTX 8.1 is the first in which a kernel's parameters may take more than 4 KiB."""
    return Target("nvptx64-nvidia-cuda", architecture, ("+ptx81",))


def is_cuda(target: Target) -> bool:
    return target.triple.startswith("nvptx")


def features_of(target: Target) -> Features:
    return CUDA if is_cuda(target) else CPU
