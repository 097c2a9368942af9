"""Barriers in loops and branches."""

import numpy as np
import pyopencl as cl
from numpy.testing import assert_array_equal

from tests.cases.kit import build, launch, queue


def test_conditional_barriers_in_nested_loops() -> None:
    """Code after a barrier in an `if` in nested loops runs several times over."""
    kernel = build("""
    kernel void k(global uint *data, global int *visits,
                  int rows, int cols, int swap_bits, int pause) {
        local uint ring[16];
        int l = get_local_id(0), g = get_global_id(0);
        uint v = data[g];
        for (int r = 0; r < rows; r++)
            for (int c = 0; c < cols; c++) {
                if (swap_bits >> c & 1) {
                    ring[l] = v;
                    barrier(CLK_LOCAL_MEM_FENCE);
                    v = ring[(l + 1) % 16];
                    barrier(CLK_LOCAL_MEM_FENCE);
                }
                if (pause > r) barrier(CLK_GLOBAL_MEM_FENCE);
                v = v * 3 + l;
                atomic_inc(visits + g);
            }
        if (pause) barrier(CLK_GLOBAL_MEM_FENCE);
        data[g] = v;
    }""")
    for swap_bits, pause in [(0b101, 2), (0, 3), (0b111, 0), (0, 0)]:
        data = np.arange(48, dtype=np.uint32).reshape(3, 16)
        want, visits = data.copy(), np.zeros(48, np.int32)
        for c in [0, 1, 2] * 3:
            if swap_bits >> c & 1:
                want = np.roll(want, -1, axis=1)
            want = want * 3 + np.arange(16, dtype=np.uint32)
        scalars = np.int32([3, 3, swap_bits, pause])
        launch(kernel, (48,), (16,), data, visits, *scalars)
        assert_array_equal(visits, 9)
        assert_array_equal(data, want)


def test_whole_group_returns_before_barrier() -> None:
    """An early return that whole groups take gives the other groups wrong ids."""
    kernel = build("""
    kernel void k(global const int *live, global int *out) {
        local int tile[32];
        int l = get_local_id(0);
        if (!live[get_global_id(0)]) return;
        tile[l] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = tile[31 - l];
    }""")
    live = np.repeat(np.int32([1, 0, 1, 1, 0]), 32)
    out = np.full(160, -1, np.int32)
    launch(kernel, (160,), (32,), live, out)
    mirrored = np.arange(160).reshape(5, 32)[:, ::-1].ravel()
    assert_array_equal(out, np.where(live, mirrored, -1))


def test_barrier_in_shared_rounds_of_uneven_loop() -> None:
    """Results change if items loop on alone after the rounds that hold a barrier."""
    kernel = build("""
    kernel void k(global int *out, int together) {
        local int board[8];
        int l = get_local_id(0), sum = l;
        for (int round = 0; round < together + l; round++) {
            if (round < together) {
                board[l] = sum;
                barrier(CLK_LOCAL_MEM_FENCE);
                sum += board[7 - l] * (l + 1);
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            sum += round;
        }
        out[get_global_id(0)] = sum;
    }""")
    lane = np.arange(8)
    want = lane.copy()
    for step in range(3 + 7):
        if step < 3:
            want = want + want[::-1] * (lane + 1)
        want = want + np.where(step < 3 + lane, step, 0)
    out = np.zeros(16, np.int32)
    launch(kernel, (16,), (8,), out, np.int32(3))
    assert_array_equal(out, np.tile(want, 2))


def test_large_private_array_across_barrier() -> None:
    """A big private array in a big group overflows a worker's stack."""
    kernel = build("""
    kernel void k(global int *out, int step) {
        int table[4096];
        int g = get_global_id(0), sum = 0;
        for (int i = 0; i < 4096; i++) table[i * step % 4096] = i ^ g;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 4096; i += 97) sum += table[(i + g) % 4096];
        out[g] = sum;
    }""")
    info = cl.kernel_work_group_info.WORK_GROUP_SIZE
    local = min(1024, kernel.get_work_group_info(info, queue().device))
    out = np.zeros(2 * local, np.int32)
    try:
        launch(kernel, out.shape, (local,), out, np.int32(5))
    except cl.Error as error:
        if error.code == cl.status_code.OUT_OF_RESOURCES:
            return  # the specification allows a refusal, but not a crash
        raise
    writer = np.argsort(np.arange(4096) * 5 % 4096)
    g = np.arange(out.size)[:, None]
    assert_array_equal(out, (writer[(np.arange(0, 4096, 97) + g) % 4096] ^ g).sum(1))
