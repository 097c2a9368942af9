"""What each kind of device offers: one list for the front end and for the device queries."""

from typing import NamedTuple

from weftcl.protocol.kernel import Target

OPENCL_VERSION = (3, 0)
C_VERSIONS = ((1, 0), (1, 1), (1, 2), (3, 0))
DEFAULT_C_VERSION = (1, 2)
"""What a program gets without `-cl-std`, and what CL_DEVICE_OPENCL_C_VERSION names."""
SPIR_VERSIONS = "1.2"

MAX_SOURCE_BYTES = 64 * 2**20
MAX_PRIVATE_BYTES = 16 * 2**20
"""For one work-item. A kernel that declares more is refused when it is built."""
MAX_VARIABLE_BYTES = 256 * 2**20
"""For all the program-scope variables of a program."""
PRINTF_BUFFER_BYTES = 16 * 2**20


class Features(NamedTuple):
    """Every extension is at version 1.0.0, and every feature of OpenCL C at 3.0.0."""

    extensions: tuple[str, ...]
    c_features: tuple[str, ...]


_EXTENSIONS = (
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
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
    "cl_khr_subgroups",
)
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

CPU = Features(_EXTENSIONS, _C_FEATURES)
CUDA = Features((*_EXTENSIONS, "cl_nv_device_attribute_query"), _C_FEATURES)


def cuda_target(architecture: str) -> Target:
    """PTX 8.1 is the first in which a kernel's parameters may take more than 4 KiB."""
    return Target("nvptx64-nvidia-cuda", architecture, ("+ptx81",))


def is_cuda(target: Target) -> bool:
    return target.triple.startswith("nvptx")


def features_of(target: Target) -> Features:
    return CUDA if is_cuda(target) else CPU
