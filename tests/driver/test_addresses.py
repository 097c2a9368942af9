"""Kernels that reach memory by its address: system SVM, and buffers with device addresses."""

import ctypes

import numpy as np
import pyopencl as cl
import pytest

from tests import support
from tests.driver import raw
from weftcl.opencl import KernelExecInfo, MemInfo
from weftcl.opencl.vendor import MemProperty

FOLLOW = """kernel void k(global int *direct, ulong address) {
    direct[0] = 1;
    *(global int *)address += 40;
    direct[1] = direct[0] + 1;
}"""


def addressed_buffer(context, size):
    properties = [MemProperty.DEVICE_PRIVATE_ADDRESS_EXT, 1, 0]
    handle = raw.call("clCreateBufferWithProperties", context, properties, 0, size, None)
    address = raw.query("clGetMemObjectInfo", handle, MemInfo.DEVICE_ADDRESS_EXT)
    return cl.Buffer.from_int_ptr(handle, retain=False), address


def set_device_pointer(kernel, index, address):
    function = raw.call("clGetExtensionFunctionAddress", b"clSetKernelArgDevicePointerEXT")
    prototype = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_uint64] * 3)
    return prototype(function)(kernel.int_ptr, index, address)


def test_kernels_reach_buffers_by_their_device_addresses(queue):
    kernel = support.build(queue.context, FOLLOW).k
    (first, start), (second, other) = (addressed_buffer(queue.context, 16) for _ in range(2))
    for buffer in (first, second):
        cl.enqueue_copy(queue, buffer, np.int32([2, 2, 2, 2]))
    assert set_device_pointer(kernel, 0, start + 8) == 0
    raw.call("clSetKernelExecInfo", kernel, KernelExecInfo.DEVICE_PTRS_EXT, 8, [other + 4])
    for target in (other + 4, start + 8):
        kernel.set_arg(1, np.uint64(target))
        cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)
    seen = np.zeros((2, 4), np.int32)
    for row, buffer in zip(seen, (first, second), strict=True):
        cl.enqueue_copy(queue, row, buffer)
    assert seen.tolist() == [[2, 2, 41, 42], [2, 42, 2, 2]]


def test_a_plain_buffer_has_no_device_address(context):
    query = cl.Buffer(context, 0, 8), MemInfo.DEVICE_ADDRESS_EXT, 8, raw.words(0), None
    assert raw.status_of("clGetMemObjectInfo", *query) == "INVALID_OPERATION"


def test_a_system_pointer_may_lead_into_an_argument(queue):
    if not queue.device.svm_capabilities & cl.device_svm_capabilities.FINE_GRAIN_SYSTEM:
        pytest.skip("the device has no system SVM")
    seen = np.zeros(2, np.int32)
    buffer = cl.Buffer(queue.context, cl.mem_flags.USE_HOST_PTR, hostbuf=seen)
    kernel = support.build(queue.context, FOLLOW).k
    kernel(queue, (1,), None, buffer, np.uint64(seen.ctypes.data)).wait()
    assert seen.tolist() == [41, 42]
