"""Images as the host sees them."""

import ctypes
import struct

import numpy as np
import pyopencl as cl
import pytest
from numpy.testing import assert_array_equal

from tests import support
from tests.driver import raw
from weftcl.opencl import ChannelOrder, ChannelType, ImageInfo, MapFlag, MemFlag, MemType

NO_EVENTS = 0, None, None
ZERO = [0, 0, 0]
# The descriptor's width, height, depth and array size, and the bounds of a region.
KINDS = {
    MemType.IMAGE1D: ((6, 0, 0, 0), (6, 1, 1)),
    MemType.IMAGE1D_ARRAY: ((6, 0, 0, 4), (6, 4, 1)),
    MemType.IMAGE2D: ((6, 5, 0, 0), (6, 5, 1)),
    MemType.IMAGE2D_ARRAY: ((6, 5, 0, 4), (6, 5, 4)),
    MemType.IMAGE3D: ((6, 5, 3, 0), (6, 5, 3)),
}


def create(context, kind, sizes, flags=0, host=None, pitches=(0, 0), parent=0, format=None):
    order, type = format or (ChannelOrder.R, ChannelType.SIGNED_INT32)
    descriptor = [kind, *sizes, *pitches, 0, parent]
    handle = raw.call("clCreateImage", context, flags, [order | type << 32], descriptor, host)
    return cl.MemoryObject.from_int_ptr(handle, retain=False)


def read(queue, image, bounds):
    pixels = np.zeros(bounds[::-1], np.int32)
    raw.call("clEnqueueReadImage", queue, image, 1, ZERO, list(bounds), 0, 0, pixels, *NO_EVENTS)
    return pixels


@pytest.mark.parametrize("flags", [MemFlag.COPY_HOST_PTR, MemFlag.USE_HOST_PTR])
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_made_from_padded_rows_filled_copied_and_mapped(context, queue, kind, flags):
    sizes, (x, y, z) = KINDS[kind]
    padded = np.arange(z * (y + 1) * 8, dtype=np.int32).reshape(z, y + 1, 8)
    expected = padded[:, :y, :x].copy()
    slice_pitch = {MemType.IMAGE1D_ARRAY: 32}.get(kind, padded.strides[0] * (z > 1))
    image = create(context, kind, sizes, flags, padded, (32, slice_pitch))
    assert_array_equal(read(queue, image, (x, y, z)), expected)

    corner, small = [x - 2, y - 1, z - 1], [2, 1, 1]
    raw.call("clEnqueueFillImage", queue, image, np.int32([-7] * 4), ZERO, [1, y, z], *NO_EVENTS)
    raw.call("clEnqueueCopyImage", queue, image, image, ZERO, corner, small, *NO_EVENTS)
    expected[:, :, 0] = -7
    expected[-1, -1, -2:] = expected[0, 0, :2]
    assert_array_equal(read(queue, image, (x, y, z)), expected)

    pitches = raw.words(0), raw.words(0)
    arguments = queue, image, 1, MapFlag.READ, corner, small, *pitches, *NO_EVENTS
    address = raw.call("clEnqueueMapImage", *arguments)
    assert ctypes.string_at(address, 8) == expected[-1, -1, -2:].tobytes()
    assert pitches[0][0] == raw.query("clGetImageInfo", image, ImageInfo.ROW_PITCH)

    buffer, twin = cl.Buffer(context, 0, expected.nbytes + 4), create(context, kind, sizes)
    raw.call("clEnqueueCopyImageToBuffer", queue, image, buffer, ZERO, [x, y, z], 4, *NO_EVENTS)
    raw.call("clEnqueueCopyBufferToImage", queue, buffer, twin, 4, ZERO, [x, y, z], *NO_EVENTS)
    assert_array_equal(read(queue, twin, (x, y, z)), expected)


def test_a_kernel_reads_an_image_that_shares_a_buffer(context, queue):
    source = """
    kernel void k(read_only image2d_t image, sampler_t sampler, global int *out) {
        int x = get_global_id(0);
        out[x] = read_imagei(image, sampler, (int2)(x, 1)).x;
    }"""
    buffer = cl.Buffer(context, 0, 64)
    image = create(context, MemType.IMAGE2D, (3, 2, 0, 0), pitches=(32, 0), parent=buffer)
    cl.enqueue_copy(queue, buffer, np.arange(16, dtype=np.int32))
    kernel, out = support.build(context, source).k, np.zeros(4, np.int32)
    for mode, beyond in [(cl.addressing_mode.CLAMP, 0), (cl.addressing_mode.CLAMP_TO_EDGE, 10)]:
        sampler = cl.Sampler(context, False, mode, cl.filter_mode.NEAREST)
        support.launch(queue, kernel, 4, None, image, sampler, out)
        assert_array_equal(out, [8, 9, 10, beyond])


O, T = ChannelOrder, ChannelType  # noqa: E741


@pytest.mark.parametrize(
    ("format", "color", "pixel"),
    [
        ((O.BGRA, T.UNORM_INT8), np.float32([0.5, 2, -1, np.nan]), bytes([0, 255, 128, 0])),
        ((O.RG, T.SNORM_INT16), np.float32([-0.25, np.inf, 0, 0]), struct.pack("2h", -8192, 32767)),
        ((O.RA, T.HALF_FLOAT), np.float32([-1e9, 0, 0, 1.5]), struct.pack("2e", -np.inf, 1.5)),
        ((O.ARGB, T.SIGNED_INT8), np.int32([300, -300, 3, 4]), struct.pack("4b", 4, 127, -128, 3)),
        ((O.A, T.UNSIGNED_INT32), np.uint32([0, 0, 0, 2**32 - 1]), b"\xff" * 4),
        ((O.DEPTH, T.FLOAT), np.float32([0.75]), struct.pack("f", 0.75)),
    ],
)
def test_a_fill_converts_its_color_as_a_kernel_would(context, queue, format, color, pixel):
    image = create(context, MemType.IMAGE2D, (2, 1, 0, 0), format=format)
    raw.call("clEnqueueFillImage", queue, image, color, ZERO, [2, 1, 1], *NO_EVENTS)
    assert read(queue, image, (2, 1, 1)).tobytes() == pixel * 2
