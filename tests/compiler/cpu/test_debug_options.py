"""Debug information changes no result. tests/cli/test_debugging.py has what debuggers show."""

import numpy as np
import pyopencl as cl
import pytest

from tests.support import build, launch, open_queue

SOURCE = """
typedef struct { int x; int y[2]; } Pair;
constant int TABLE[2] = {3, 4};
int twice(const int *value) { int copy = *value; return copy + copy; }
kernel void mixed(global int *out, local int *scratch, Pair pair, read_only image2d_t image) {
    local int first;
    int i = get_global_id(0), sum = 0, parts[2] = {pair.x, pair.y[1]};
    for (int k = 0; k < 2; k++) {
        sum += twice(&parts[k]) + TABLE[k];
        scratch[get_local_id(0)] = i;
        if (get_local_id(0) == 0) first = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += scratch[7 - get_local_id(0)] + first;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    const sampler_t sampler = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    out[i] = sum + read_imagei(image, sampler, (int2)(i, 0)).x + (int)exp2(1.0f * (i & 1));
}
kernel void shared(global int *out) {
    int i = get_global_id(0);
    out[i] = sub_group_broadcast(i, 0) - (i - get_sub_group_local_id());
}
"""


@pytest.mark.parametrize("options", ["-g", "-g -cl-opt-disable"])
def test_results_are_unchanged(options):
    queue = open_queue()
    program = build(queue.context, SOURCE, f"-cl-std=CL3.0 {options}")
    form = cl.ImageFormat(cl.channel_order.R, cl.channel_type.SIGNED_INT32)
    flags, pixel = cl.mem_flags.COPY_HOST_PTR, np.full((1, 1), 100, np.int32)
    image = cl.create_image(queue.context, flags, form, hostbuf=pixel)
    out, pair = np.zeros(16, np.int32), np.array([1, 0, 2], np.int32).tobytes()
    launch(queue, program.mixed, 16, 8, out, cl.LocalMemory(32), pair, image)
    ids = np.arange(16)
    assert out.tolist() == (13 + 2 * ((ids ^ 7) + (ids & 8)) + 100 + 1 + ids % 2).tolist()
    launch(queue, program.shared, 16, 16, out)
    assert not out.any()
