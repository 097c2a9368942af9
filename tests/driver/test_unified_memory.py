"""cl_intel_unified_shared_memory, and the calls that take SPIR-V."""

import ctypes
import threading

import numpy as np
import pyopencl as cl
import pytest

from tests.compiler.frontend import spirv_kit
from tests.driver import raw
from tests.driver.test_command_buffers import Commands
from tests.support import build
from weftcl.opencl import Status
from weftcl.opencl.programs import KernelExecInfo
from weftcl.opencl.vendor import AllocationInfo, AllocationType


@pytest.fixture(autouse=True)
def _offered(device):
    if "cl_intel_unified_shared_memory" not in device.extensions:
        pytest.skip("the device has no unified shared memory")


def intel(name, *arguments, result=ctypes.c_int32):
    """Every parameter of these functions is passed as a word."""
    address = raw.call("clGetExtensionFunctionAddress", f"cl{name}INTEL".encode())
    words = [getattr(each, "int_ptr", each) for each in arguments]
    words = [each.ctypes.data if isinstance(each, np.ndarray) else each for each in words]
    return ctypes.CFUNCTYPE(result, *[ctypes.c_uint64] * len(words))(address)(*words)


def allocate(context, size, kind="Device", properties=0, alignment=0):
    status = np.ones(1, np.int32)
    owners = [context] if kind == "Host" else [context, context.devices[0]]
    arguments = *owners, properties, size, alignment, status
    return intel(f"{kind}MemAlloc", *arguments, result=ctypes.c_uint64), status[0]


def describe(context, pointer, name):
    answer = np.zeros(1, np.uint64)
    assert intel("GetMemAllocInfo", context, pointer, name, 8, answer, 0) == 0
    return answer[0]


@pytest.mark.parametrize("kind", ["Host", "Device", "Shared"])
def test_an_allocation_is_known_until_it_is_freed(context, kind):
    pointer, _ = allocate(context, 100, kind, alignment=4096)
    assert pointer % 4096 == 0
    expected = getattr(AllocationType, f"{kind.upper()}_INTEL")
    assert describe(context, pointer + 99, AllocationInfo.TYPE_INTEL) == expected
    assert describe(context, pointer + 99, AllocationInfo.BASE_PTR_INTEL) == pointer
    assert describe(context, pointer, AllocationInfo.SIZE_INTEL) == 100
    assert intel("MemFree", context, pointer + 1) == Status.INVALID_VALUE
    assert intel("MemBlockingFree", context, pointer) == 0
    assert describe(context, pointer, AllocationInfo.TYPE_INTEL) == AllocationType.UNKNOWN_INTEL
    assert intel("MemFree", context, pointer) == Status.INVALID_VALUE


def test_bad_allocations(context):
    both_placements = np.array([AllocationInfo.FLAGS_INTEL, 6, 0], np.uint64)
    assert allocate(context, 0) == (0, Status.INVALID_BUFFER_SIZE)
    assert allocate(context, 8, alignment=3) == (0, Status.INVALID_VALUE)
    assert allocate(context, 8, "Shared", both_placements) == (0, Status.INVALID_PROPERTY)


def test_a_free_waits_for_a_copy_and_spares_what_a_kernel_may_reach(context, queue):
    kernel = build(
        context, "kernel void k(global int *out, ulong p) { *out = *(global int *)p; }"
    ).k
    (out, _), (hidden, _) = allocate(context, 4), allocate(context, 2**29)
    assert intel("EnqueueMemFill", queue, hidden, np.int32([7]), 4, 4, 0, 0, 0) == 0
    queue.finish()
    assert intel("SetKernelArgMemPointer", kernel, 0, out) == 0
    kernel.set_arg(1, np.uint64(hidden))
    indirect = KernelExecInfo.INDIRECT_DEVICE_ACCESS_INTEL
    raw.call("clSetKernelExecInfo", kernel, indirect, 4, np.ones(1, np.uint32))
    gate, result = cl.UserEvent(context), np.zeros(1, np.int32)
    cl.enqueue_nd_range_kernel(queue, kernel, (1,), None, wait_for=[gate])
    assert intel("EnqueueMemcpy", queue, 0, result, out, 4, 0, 0, 0) == 0
    assert intel("MemBlockingFree", context, hidden) == 0
    threading.Timer(0.05, gate.set_status, [0]).start()
    assert intel("MemBlockingFree", context, out) == 0
    assert result[0] == 7


def test_a_free_waits_for_replays_but_not_for_their_command_buffer_to_go(context, queue):
    (pointer, _), result = allocate(context, 4), np.zeros(1, np.int32)
    commands, gate = Commands(queue), cl.UserEvent(context)
    assert commands.record("SVMMemFill", pointer, raw.words(7), 4, 4) == 0
    assert commands.record("SVMMemcpy", result.ctypes.data, pointer, 4) == 0
    assert commands.finalize() == 0
    commands.enqueue(queue, after=gate)
    threading.Timer(0.02, gate.set_status, [0]).start()
    assert intel("MemBlockingFree", context, pointer) == 0
    assert result[0] == 7


def test_a_program_keeps_its_module_and_checks_its_constants(context, device):
    module = spirv_kit.one_kernel(
        "%result = CopyObject %int %n", "Decorate %n 1 7; %n = SpecConstant %int 2"
    )
    program = raw.call("clCreateProgramWithIL", context, module, len(module))
    kept = np.zeros(len(module), np.uint8)
    raw.call("clGetProgramInfo", program, cl.program_info.IL, kept.size, kept, None)
    assert kept.tobytes() == module
    setter = "clSetProgramSpecializationConstant"
    assert raw.status_of(setter, program, 8, 4, kept) == "INVALID_SPEC_ID"
    assert raw.status_of(setter, program, 7, 2, kept) == "INVALID_VALUE"
    assert raw.status_of("clCreateProgramWithIL", context, module, 40) == "INVALID_VALUE"
    raw.call("clReleaseProgram", program)
    assert "SPIR-V_1.4" in device.il_version.split()
