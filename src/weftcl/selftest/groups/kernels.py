"""The language: ids, control flow, barriers, atomics, structs and images."""

import numpy as np
import pyopencl as cl

from weftcl.selftest.trial import Skip, Trial


def check_ids(trial: Trial) -> None:
    source = """
    #define EACH(id) (int3)(id(0), id(1), id(2))
    kernel void ids(global int *out) {
        int3 at = EACH(get_global_id) - EACH(get_global_offset), size = EACH(get_global_size);
        out += 9 * ((at.z * size.y + at.y) * size.x + at.x);
        vstore3(EACH(get_global_id), 0, out);
        vstore3(EACH(get_group_id), 1, out);
        vstore3(EACH(get_local_id), 2, out);
    }"""
    global_size, local_size, offset = (21, 6, 4), (7, 3, 2), (5, 0, 100)
    out = np.zeros((*global_size[::-1], 3, 3), np.int32)
    trial.run(source, global_size, local_size, out, offset=offset)
    at = np.indices(global_size).T
    trial.expect_numbers("global ids", expected=at + offset, actual=out[..., 0, :])
    trial.expect_numbers("group ids", expected=at // local_size, actual=out[..., 1, :])
    trial.expect_numbers("local ids", expected=at % local_size, actual=out[..., 2, :])


def check_divergence(trial: Trial) -> None:
    source = """
    kernel void collatz(global int *steps, int count) {
        int i = get_global_id(0), taken = 0;
        if (i >= count) return;
        for (uint n = i + 1; n != 1; taken++)
            if (n % 2) n = 3 * n + 1; else n /= 2;
        steps[i] = taken;
    }"""
    steps = np.full(1024, -1, np.int32)
    trial.run(source, steps.shape, None, steps, np.int32(1001))
    expected = [_collatz_steps(n) for n in range(1, 1002)] + [-1] * 23
    trial.expect_numbers("loops of uneven length", expected=expected, actual=steps)


def _collatz_steps(n: int) -> int:
    steps = 0
    while n != 1:
        n = 3 * n + 1 if n % 2 else n // 2
        steps += 1
    return steps


def check_barriers(trial: Trial) -> None:
    source = """
    kernel void prefix_sums(global int *data, local int *sums) {
        int lid = get_local_id(0), sum = data[get_global_id(0)];
        for (int step = 1; step < get_local_size(0); step *= 2) {
            sums[lid] = sum;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (lid >= step) sum += sums[lid - step];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        data[get_global_id(0)] = sum;
    }"""
    data = np.random.default_rng(0).integers(-999, 999, (40, 61), np.int32)
    expected = data.cumsum(axis=1)
    trial.run(source, (data.size,), (61,), data, cl.LocalMemory(data[0].nbytes))
    trial.expect_numbers("prefix sums in local memory", expected=expected, actual=data)


def check_atomics(trial: Trial) -> None:
    source = """
    kernel void histogram(global const uchar *bytes, global int *totals) {
        local int counts[16];
        int lid = get_local_id(0);
        if (lid < 16) counts[lid] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&counts[bytes[get_global_id(0)] >> 4]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < 16) atomic_add(&totals[lid], counts[lid]);
    }"""
    data = np.random.default_rng(0).integers(0, 256, 2**18, np.uint8)
    totals = np.zeros(16, np.int32)
    trial.run(source, data.shape, (64,), data, totals)
    trial.expect_numbers("a histogram", expected=np.bincount(data >> 4), actual=totals)


def check_structs(trial: Trial) -> None:
    source = """
    typedef struct { char shift; float4 scale; } Transform;
    kernel void rotate_and_scale(global float4 *points, Transform transform) {
        int i = get_global_id(0);
        float4 p = points[i];
        float parts[4] = {p.x, p.y, p.z, p.w};
        p.xyz = p.yzx;
        p.w = parts[i % 4];
        points[i] = p * transform.scale + (float)transform.shift;
    }"""
    layout = np.dtype({"names": ["shift", "scale"], "formats": ["i1", "4f4"], "offsets": [0, 16]})
    shift, scale = -3, (1, 2, 0.5, -1)
    points = np.arange(400, dtype=np.float32).reshape(100, 4)
    rows = np.arange(100)
    expected = np.column_stack([points[:, [1, 2, 0]], points[rows, rows % 4]]) * scale + shift
    trial.run(source, (100,), None, points, np.array((shift, scale), layout).tobytes())
    trial.expect_numbers("vectors and a struct argument", expected=expected, actual=points)


def check_images(trial: Trial) -> None:
    if not trial.device.image_support:
        raise Skip("the device has no images")
    source = """
    constant sampler_t edge =
        CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    kernel void shift(read_only image2d_t image, global uint4 *out) {
        int x = get_global_id(0), y = get_global_id(1);
        out[y * get_image_width(image) + x] = read_imageui(image, edge, (int2)(x - 2, y + 1));
    }"""
    pixels = np.random.default_rng(0).integers(0, 256, (9, 21, 4), np.uint8)
    rgba = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8)
    flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
    image = cl.create_image(trial.context, flags, rgba, (21, 9), hostbuf=pixels)
    out = np.zeros(pixels.shape, np.uint32)
    trial.run(source, (21, 9), None, image, out)
    expected = np.pad(pixels, ((0, 1), (2, 0), (0, 0)), "edge")[1:, :-2]
    trial.expect_numbers("pixels read past the edge", expected=expected, actual=out)
