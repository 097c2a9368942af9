"""The shared helpers, bound to the one queue of a case's process."""

import functools
from unittest import SkipTest

import numpy as np
import pyopencl as cl

from tests import support

KEPT = []
"""Objects that must live until the process ends."""

queue = functools.cache(support.open_queue)


def need_cpu():
    if not queue().device.type & cl.device_type.CPU:
        raise SkipTest("needs a CPU device")


def build(source, *options):
    """Build a program of one kernel and return it. Options go through unchanged."""
    (kernel,) = support.build(queue().context, source, list(options)).all_kernels()
    return kernel


def launch(kernel, *args):
    support.launch(queue(), kernel, *args)


def upload(array):
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    return cl.Buffer(queue().context, flags, hostbuf=array)


def download(buffer):
    array = np.empty(buffer.size // 4, np.int32)
    cl.enqueue_copy(queue(), array, buffer)
    return array


def smoke(factor=3):
    """Build, run and check one small kernel. Each factor gives a different source."""
    out = np.zeros(64, np.int32)
    body = f"int i = get_global_id(0); out[i] = i * {factor};"
    launch(build(f"kernel void k(global int *out) {{ {body} }}"), (64,), None, out)
    np.testing.assert_array_equal(out, np.arange(64) * factor)


def at_end_of_mapping(array):
    """A USE_HOST_PTR buffer that is followed by an unreadable page."""
    view = support.between_guard_pages(array.nbytes)[-array.nbytes :]
    view[:] = array.tobytes()
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
    return cl.Buffer(queue().context, flags, hostbuf=view)
