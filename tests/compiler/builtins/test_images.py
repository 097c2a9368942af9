"""Image reads, writes and queries, against the specification's formulas."""

import itertools
import math

import numpy as np
import pyopencl as cl
import pytest

from tests.compiler.builtins import kit, rounding
from tests.support import build, launch
from weftcl.opencl import ChannelOrder as Order
from weftcl.opencl import ChannelType as Type

Kind = cl.mem_object_type
Addressing, Filter = cl.addressing_mode, cl.filter_mode

# Which colours the channels hold, in the order of memory.
CHANNELS = {"INTENSITY": "R", "LUMINANCE": "R", "DEPTH": "R"}
CHANNELS |= {name: name for name in ["R", "A", "RG", "RA", "RGBA", "BGRA", "ARGB", "ABGR"]}
STORAGE = {"HALF_FLOAT": "half", "FLOAT": "float"} | {
    f"{prefix}_INT{bits}": sign + type
    for prefix, sign in [("SNORM", ""), ("UNORM", "u"), ("SIGNED", ""), ("UNSIGNED", "u")]
    for bits, type in [(8, "char"), (16, "short"), (32, "int")]
}
# Every order, and every type, at least once.
SOME_FORMATS = [
    ("R", "SNORM_INT8"),
    ("A", "UNSIGNED_INT16"),
    ("RG", "SIGNED_INT32"),
    ("RA", "HALF_FLOAT"),
    ("RGBA", "SIGNED_INT16"),
    ("RGBA", "UNSIGNED_INT32"),
    ("BGRA", "UNORM_INT8"),
    ("ARGB", "SIGNED_INT8"),
    ("ABGR", "UNSIGNED_INT8"),
    ("INTENSITY", "FLOAT"),
    ("LUMINANCE", "SNORM_INT16"),
    ("DEPTH", "UNORM_INT16"),
]


@pytest.fixture(autouse=True)
def _needs_images(device):
    if not device.image_support:
        pytest.skip("the device has no images")


def make_image(context, kind, order, type, shape, texels):
    """`shape` is (width, ...), and ends with the number of layers for an array."""
    description = cl.ImageDescriptor()
    description.image_type = kind
    is_array = kind in (Kind.IMAGE1D_ARRAY, Kind.IMAGE2D_ARRAY)
    description.shape = (*shape[: len(shape) - is_array], 1, 1)[:3]
    description.pitches = (0, 0)
    description.array_size = shape[-1] if is_array else 0
    description.num_mip_levels = description.num_samples = 0
    description.buffer = None
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    format = cl.ImageFormat(getattr(Order, order), getattr(Type, type))
    return cl.Image(
        context, flags, format, desc=description, hostbuf=texels, _through_create_image=True
    )


def decode(texels, order, type):
    if "NORM" in type:
        texels = np.maximum(texels / np.iinfo(texels.dtype).max, -1)
    colors = np.tile([0.0, 0.0, 0.0, 1.0], (len(texels), 1))
    colors[:, ["RGBA".index(channel) for channel in CHANNELS[order]]] = texels
    copies = {"INTENSITY": 4, "LUMINANCE": 3, "DEPTH": 4}.get(order, 1)
    colors[:, :copies] = colors[:, :1]
    return colors


def encode(colors, order, type):
    values, storage = (
        colors[:, ["RGBA".index(channel) for channel in CHANNELS[order]]],
        STORAGE[type],
    )
    if storage in kit.FLOATS:
        return rounding.to_float(values, storage, "")
    if "NORM" in type:
        with np.errstate(over="ignore"):
            values = values * np.float32(np.iinfo(kit.TYPES[storage]).max)
    return rounding.to_integer(values, storage, "_rte", saturate=True).data


def check_format(queue, order, type):
    letters, scalar = {"SIGN": ("i", "int"), "UNSI": ("ui", "uint")}.get(type[:4], ("f", "float"))
    kind, part = ("image2d_depth_t", ".x") if order == "DEPTH" else ("image2d_t", "")
    source = f"""
        kernel void exchange(read_write {kind} image, global {scalar}4 *read,
                             global {scalar}4 *written) {{
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            read[get_global_linear_id()] = read_image{letters}(image, at);
            write_image{letters}(image, at, written[get_global_linear_id()]{part});
        }}"""
    shape, count = (30, 16), kit.COUNT // 4
    texels = kit.samples(STORAGE[type], 1)[0].reshape(4, count).T[:, : len(CHANNELS[order])].copy()
    written = kit.samples(scalar, 1)[0].reshape(count, 4)
    if scalar == "float":
        written[count // 2 :] = np.random.default_rng(0).uniform(-1.1, 1.1, (count // 2, 4))
    read = np.zeros_like(written)
    image = make_image(queue.context, Kind.IMAGE2D, order, type, shape, texels)
    launch(queue, build(queue.context, source, kit.C3).exchange, shape, None, image, read, written)

    colors = decode(texels, order, type)
    np.testing.assert_allclose(read, colors, rtol=1.5 * 2**-23 * ("NORM" in type))
    np.testing.assert_array_equal(read[abs(colors) == 1], colors[abs(colors) == 1])
    cl.enqueue_copy(queue, texels, image, origin=(0, 0), region=shape)
    np.testing.assert_array_equal(texels, encode(written, order, type))


@pytest.mark.parametrize(("order", "type"), SOME_FORMATS)
def test_formats(queue, order, type):
    check_format(queue, order, type)


def test_every_offered_format_is_known(queue, every_overload):
    offered = cl.get_supported_image_formats(queue.context, cl.mem_flags.READ_WRITE, Kind.IMAGE2D)
    name_of = {value: name for name, value in (Order.members() | Type.members()).items()}
    names = [(name_of[each.channel_order], name_of[each.channel_data_type]) for each in offered]
    for column in range(2):
        assert {name[column] for name in names} == {name[column] for name in SOME_FORMATS}
    if every_overload:
        for order, type in names:
            check_format(queue, order, type)


def taps(s, size, normalized, addressing, filter):
    """(index, weight) of each texel that counts along one axis. The border is at -1."""
    if addressing == Addressing.REPEAT:
        s = s - np.floor(s)
    if addressing == Addressing.MIRRORED_REPEAT:
        s = abs(s - 2 * np.rint(s / 2))
    u = s * size if normalized else s
    first, fraction = np.divmod(u - 0.5, 1)
    linear = [(first, 1 - fraction), (first + 1, fraction)]
    for index, weight in linear if filter == Filter.LINEAR else [(np.floor(u), 1)]:
        if addressing == Addressing.REPEAT:
            index = index % size
        elif addressing == Addressing.CLAMP:
            index = np.where((index >= 0) & (index < size), index, -1)
        else:
            index = np.clip(index, 0, size - 1)
        yield index.astype(int), weight


KINDS = {
    "image1d_t": (Kind.IMAGE1D, (7,), 1, "x"),
    "image1d_array_t": (Kind.IMAGE1D_ARRAY, (7, 3), 1, "xy"),
    "image2d_t": (Kind.IMAGE2D, (7, 5), 2, "xy"),
    "image2d_array_t": (Kind.IMAGE2D_ARRAY, (7, 5, 3), 2, "xyzw"),
    "image3d_t": (Kind.IMAGE3D, (7, 5, 3), 3, "xyzw"),
}
"""The API's name, a shape, how many of its axes a sampler covers, and the coordinates."""
SAMPLERS = [
    (normalized, addressing, filter)
    for filter in (Filter.NEAREST, Filter.LINEAR)
    for normalized, addressing in [
        (False, Addressing.CLAMP),
        (True, Addressing.CLAMP_TO_EDGE),
        (True, Addressing.REPEAT),
        (True, Addressing.MIRRORED_REPEAT),
        (True, Addressing.CLAMP),
        (False, Addressing.CLAMP_TO_EDGE),
    ]
]


@pytest.mark.parametrize(("turn", "name"), list(enumerate(KINDS)))
def test_samplers(queue, turn, name, every_overload):
    kind, shape, dims, coordinates = KINDS[name]
    source = f"""
        kernel void look(read_only {name} image, sampler_t sampler, global float4 *at,
                         global float4 *out) {{
            size_t i = get_global_id(0);
            out[i] = read_imagef(image, sampler, at[i].{coordinates});
        }}"""
    kernel = build(queue.context, source).look
    rng = np.random.default_rng(turn)
    texels = rng.uniform(-1, 1, (*shape[::-1], 2)).astype(np.float32)
    image = make_image(queue.context, kind, "RG", "FLOAT", shape, texels)
    bordered = np.pad(texels, [(0, 1)] * len(shape) + [(0, 0)])

    for mode in SAMPLERS if every_overload else SAMPLERS[turn :: len(KINDS)]:
        # Multiples of 1/64 are exact through every step, and often land on a texel's edge.
        at = (rng.integers(-160, 160, (500, 4)) / (64 if mode[0] else 16)).astype(np.float32)
        out = np.zeros_like(at)
        launch(queue, kernel, len(at), None, image, cl.Sampler(queue.context, *mode), at, out)
        axes = [list(taps(at[:, axis], shape[axis], *mode)) for axis in range(dims)]
        if dims < len(shape):
            axes.append([(np.clip(np.rint(at[:, dims]), 0, shape[-1] - 1).astype(int), 1)])
        expected = np.zeros((2, len(at)))
        for corner in itertools.product(*axes):
            indices, weights = zip(*corner, strict=True)
            expected += bordered[indices[::-1]].T * math.prod(weights)
        np.testing.assert_allclose(out[:, :2], expected.T, atol=1e-6, err_msg=str(mode))
        assert (out[:, 2:] == [0, 1]).all()


@pytest.mark.parametrize("name", KINDS)
def test_writes_and_queries_of_each_kind(queue, name):
    kind, shape, dims, coordinates = KINDS[name]
    sizes = ["width", "height", "depth"][:dims] + ["array_size"] * (len(shape) - dims)
    queries = [*sizes, "channel_order", "channel_data_type"]
    answers = "".join(f"out[{n}] = get_image_{query}(to);" for n, query in enumerate(queries))
    source = f"""{kit.PRELUDE}
        constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        kernel void shift(read_only {name} from, write_only {name} to, global half4 *seen,
                          global int *out) {{
            int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
            half4 left = read_imageh(from, edge, (at - (int4)(1, 0, 0, 0)).{coordinates});
            write_imageh(to, at.{coordinates}, left);
            seen[get_global_linear_id()] = left;
            {answers}
        }}"""
    texels = np.random.default_rng(0).integers(-99, 99, (*shape[::-1], 4)).astype(np.float16)
    copy, out = np.zeros_like(texels), np.zeros(len(queries), np.int32)
    images = [
        make_image(queue.context, kind, "RGBA", "HALF_FLOAT", shape, each)
        for each in (texels, copy)
    ]
    kernel = build(queue.context, source, kit.C3).shift
    launch(queue, kernel, shape, None, *images, copy, out)
    launch(queue, kernel, shape, None, *reversed(images), copy, out)
    np.testing.assert_array_equal(copy, texels[..., [0, 0, *range(shape[0] - 2)], :])
    assert out.tolist() == [*shape, Order.RGBA, Type.HALF_FLOAT]


def test_wild_coordinates_stay_within_the_image(queue):
    source = """
        kernel void stray(read_only image2d_t from, write_only image2d_t to, global float2 *at,
                          global uint *out) {
            size_t i = get_global_id(0);
            int2 whole = convert_int2_sat(at[i]);
            const sampler_t none = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
            const sampler_t wrap = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT
                                 | CLK_FILTER_NEAREST;
            out[i] = read_imageui(from, whole).x + read_imageui(from, none, at[i]).x
                   + read_imageui(from, wrap, at[i]).x;
            write_imageui(to, whole | 4, (uint4)9);
        }"""
    at = np.stack(kit.samples("float", 2), axis=1)
    texels, out = np.ones((4, 4), np.uint8), np.zeros(len(at), np.uint32)
    images = [
        make_image(queue.context, Kind.IMAGE2D, "R", "UNSIGNED_INT8", (4, 4), texels)
        for _ in range(2)
    ]
    launch(queue, build(queue.context, source).stray, len(at), None, *images, at, out)
    cl.enqueue_copy(queue, texels, images[1], origin=(0, 0), region=(4, 4))
    assert (out == 3).all()
    assert (texels == 1).all()


def test_an_image_over_a_buffer(queue):
    source = """
        kernel void reverse(read_only image1d_buffer_t from, write_only image1d_buffer_t to) {
            int x = get_global_id(0);
            write_imagei(to, get_image_width(to) - 1 - x, read_imagei(from, x));
        }"""
    texels = kit.random_bits("short", 37 * 4).reshape(37, 4)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(queue.context, flags, hostbuf=texels) for _ in range(2)]
    format = cl.ImageFormat(Order.RGBA, Type.SIGNED_INT16)
    images = [
        cl.create_image(queue.context, cl.mem_flags.READ_WRITE, format, (37,), buffer=buffer)
        for buffer in buffers
    ]
    launch(queue, build(queue.context, source).reverse, 37, None, *images)
    result = np.zeros_like(texels)
    cl.enqueue_copy(queue, result, buffers[1])
    np.testing.assert_array_equal(result, texels[::-1])


def test_a_depth_array_is_filtered_within_its_layer(queue):
    source = """
        kernel void look(read_only image2d_array_depth_t image, global float *out) {
            const sampler_t linear = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
            int layer = get_global_id(0);
            out[layer] = read_imagef(image, linear, (float4)(1, 1, layer + 0.25f, 0));
        }"""
    texels, out = np.arange(12, dtype=np.float32).reshape(3, 2, 2), np.zeros(3, np.float32)
    image = make_image(queue.context, Kind.IMAGE2D_ARRAY, "DEPTH", "FLOAT", (2, 2, 3), texels)
    launch(queue, build(queue.context, source).look, 3, None, image, out)
    np.testing.assert_array_equal(out, texels.mean(axis=(1, 2)))


def test_an_image_and_its_buffer_are_one_memory(queue):
    source = """
        kernel void add(global int *values, write_only image1d_buffer_t image, global int *out) {
            int x = get_global_id(0), before = values[x];
            write_imagei(image, x, (int4)(before + 7));
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            out[x] = values[x] - before;
        }"""
    values, out = cl.Buffer(queue.context, 0, 4 * 64), np.zeros(64, np.int32)
    cl.enqueue_copy(queue, values, np.arange(64, dtype=np.int32))
    format = cl.ImageFormat(Order.R, Type.SIGNED_INT32)
    image = cl.create_image(queue.context, cl.mem_flags.READ_WRITE, format, (64,), buffer=values)
    launch(queue, build(queue.context, source).add, 64, None, values, image, out)
    assert (out == 7).all()
