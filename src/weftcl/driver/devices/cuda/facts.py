"""What clGetDeviceInfo tells of a GPU. Finding it out needs no CUDA context."""

from enum import IntEnum

from weftcl.driver.devices.cpu.machine import usable_memory
from weftcl.driver.devices.cuda.grids import MAX_THREADS_DEEP
from weftcl.driver.devices.cuda.library import Cuda
from weftcl.driver.devices.interface import Facts
from weftcl.opencl import DeviceInfo, DeviceType
from weftcl.protocol import features
from weftcl.protocol.grid import MAX_THREADS, WARP_SIZE
from weftcl.protocol.kernel import Target

# The driver compiles PTX for any later GPU as well. All that 90 would bring us is arithmetic on
# pairs of shorts, which NVIDIA's assembler (13.0) gets wrong if only one of a pair is used.
_ARCHITECTURES = (70, 75, 80, 86, 89)


class _Attribute(IntEnum):
    SHARED_BYTES_PER_BLOCK = 8
    REGISTERS_PER_BLOCK = 12
    CLOCK_KHZ = 13
    OVERLAP = 15
    MULTIPROCESSORS = 16
    KERNEL_TIMEOUT = 17
    INTEGRATED = 18
    ECC = 32
    PCI_BUS = 33
    PCI_DEVICE = 34
    L2_BYTES = 38
    COPY_ENGINES = 40
    PCI_DOMAIN = 50
    MAJOR = 75
    MINOR = 76


def _ask(cuda: Cuda, attribute: _Attribute) -> int:
    return cuda.call("cuDeviceGetAttribute", None, attribute, cuda.device)


def target_of(cuda: Cuda) -> Target:
    capability = 10 * _ask(cuda, _Attribute.MAJOR) + _ask(cuda, _Attribute.MINOR)
    architecture = max(known for known in _ARCHITECTURES if known <= capability)
    return features.cuda_target(f"sm_{architecture}")


def describe(cuda: Cuda) -> Facts:
    has = {attribute: _ask(cuda, attribute) for attribute in _Attribute}
    memory = cuda.call("cuDeviceTotalMem_v2", None, cuda.device)
    # Each buffer has address space on the host too, which Linux refuses past what it could fill.
    largest = min(memory, usable_memory() // 2)
    numbers = {
        DeviceInfo.ERROR_CORRECTION_SUPPORT: has[_Attribute.ECC],
        DeviceInfo.COMPUTE_CAPABILITY_MAJOR_NV: has[_Attribute.MAJOR],
        DeviceInfo.COMPUTE_CAPABILITY_MINOR_NV: has[_Attribute.MINOR],
        DeviceInfo.REGISTERS_PER_BLOCK_NV: has[_Attribute.REGISTERS_PER_BLOCK],
        DeviceInfo.WARP_SIZE_NV: WARP_SIZE,
        DeviceInfo.GPU_OVERLAP_NV: has[_Attribute.OVERLAP],
        DeviceInfo.KERNEL_EXEC_TIMEOUT_NV: has[_Attribute.KERNEL_TIMEOUT],
        DeviceInfo.INTEGRATED_MEMORY_NV: has[_Attribute.INTEGRATED],
        DeviceInfo.ATTRIBUTE_ASYNC_ENGINE_COUNT_NV: has[_Attribute.COPY_ENGINES],
        DeviceInfo.PCI_BUS_ID_NV: has[_Attribute.PCI_BUS],
        DeviceInfo.PCI_SLOT_ID_NV: has[_Attribute.PCI_DEVICE] << 3,  # The rest is the function.
        DeviceInfo.PCI_DOMAIN_ID_NV: has[_Attribute.PCI_DOMAIN],
    }
    return Facts(
        type=DeviceType.GPU,
        name=cuda.name,
        vendor="NVIDIA Corporation",
        vendor_id=0x10DE,
        compute_units=has[_Attribute.MULTIPROCESSORS],
        clock_mhz=has[_Attribute.CLOCK_KHZ] // 1000,
        memory_bytes=memory,
        max_allocation_bytes=largest,
        max_constant_bytes=min(largest, 128 * 2**20),
        cache_bytes=has[_Attribute.L2_BYTES],
        cache_line_bytes=128,
        local_bytes=has[_Attribute.SHARED_BYTES_PER_BLOCK],
        max_argument_bytes=4096,
        max_group_items=MAX_THREADS,
        max_local_size=(MAX_THREADS, MAX_THREADS, MAX_THREADS_DEEP),
        sub_group_size=WARP_SIZE,
        lanes=WARP_SIZE,
        vector_bytes=1,
        has_fma=True,
        features=features.CUDA,
        svm_capabilities=0,
        is_host=False,
        extra_queries={name: number.to_bytes(4, "little") for name, number in numbers.items()},
    )
