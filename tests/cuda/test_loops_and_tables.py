"""Loops that load early, and tables whose layout changes. The emulator checks every address."""

import numpy as np
import pytest

from tests import support

pytestmark = pytest.mark.gpu

LONG_STRIDE = """
uint stir(uint x) {
    #pragma unroll
    for (int round = 0; round < 12; round++) x = (x ^ x >> 5) * 77 + round;
    return x;
}
kernel void k(global uint *out, global const uint *in, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        uint x = stir(in[i]);
        out[i] = x & 1 ? x + in[n - 1 - i] : x;
    }
}"""

SHORT_STRIDES = """
kernel void k(global uint *out, global const uint *in, INDEX start, INDEX stride) {
    uint sum = 0, last = 0;
    INDEX i = start, n = get_global_id(0);
    for (; i < start + n; i += stride) sum = 3 * sum + (last = in[i - start]);
    do sum = 5 * sum + in[i - start] + last; while ((i += 2) < start + 2 * n);
    out[n] = sum + (uint)(i - start);
}"""

COLUMNS = """
kernel void k(global uint *out, global const uint *in, int rows, int width) {
    int column = get_global_id(0);
    for (int row = 0; row < rows; row++) {
        uint x = in[row * width + column];
        if (x & 1) out[column] = 3 * out[column] + x;
    }
}"""

TABLES = """
kernel void k(global uint *out, global const uint *in, global const int *steps) {
    local uint first[ITEMS][16], second[ITEMS * 16];
    local uchar bytes[ITEMS][64];
    int id = get_local_id(0);
    for (int i = 0; i < 16; i++) {
        first[id][i] = in[16 * id + i];
        second[16 * id + i] = id + 1000 * i;
    }
    for (int i = 0; i < 64; i++) bytes[id][i] = id + i;
    atomic_add(&second[16 * id + in[id] % 16], 7);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint x = in[id];
    local uint *row = first[id];
    out[id] = row[x % 16] + second[16 * id + x % 16] + bytes[id][x % 64] + row[steps[id]];
}"""


def numbers(count):
    return np.random.default_rng(count).integers(0, 2**32, count, np.uint32)


@pytest.mark.parametrize("n", [70, 96, 97, 500])
def test_a_long_strided_loop_reads_only_its_own_elements(gpu_queue, n):
    data, out = numbers(n), np.zeros(n, np.uint32)
    support.run_kernel(gpu_queue, LONG_STRIDE, 96, None, out, data, np.int32(n))
    x = data
    for round in range(12):
        x = (x ^ x >> 5) * 77 + round
    np.testing.assert_array_equal(out, np.where(x & 1, x + data[::-1], x))


@pytest.mark.parametrize(
    ("name", "start"),
    [("int", np.int32(-9)), ("uint", np.uint32(2**32 - 99)), ("ulong", np.uint64(7))],
)
def test_a_short_strided_loop_hands_its_values_to_the_next(gpu_queue, name, start):
    data, out, stride = numbers(90), np.zeros(40, np.uint32), type(start)(2)
    options = f"-DINDEX={name}"
    support.run_kernel(
        gpu_queue, SHORT_STRIDES, 40, None, out, data, start, stride, options=options
    )
    for n, got in enumerate(out):
        total = last = 0
        for last in data[:n:2].tolist():
            total = 3 * total + last
        second = range(n + n % 2, max(2 * n, n + n % 2 + 1), 2)
        for i in second:
            total = 5 * total + int(data[i]) + last
        assert got == (total + second[-1] + 2) % 2**32


@pytest.mark.parametrize("rows", [1, 2, 9])
def test_a_loop_with_a_branch_reads_only_its_own_elements(gpu_queue, rows):
    data, out = numbers(128 * rows), np.zeros(128, np.uint32)
    support.run_kernel(gpu_queue, COLUMNS, 128, None, out, data, np.int32(rows), np.int32(128))
    wanted = np.zeros_like(out)
    for x in data.reshape(rows, 128):
        wanted = np.where(x & 1, 3 * wanted + x, wanted)
    np.testing.assert_array_equal(out, wanted)


@pytest.mark.parametrize("items", [5, 32, 56])
def test_an_index_may_leave_the_work_items_row(gpu_queue, items):
    data, out, ids = numbers(16 * items), np.zeros(items, np.uint32), np.arange(items)
    x, anywhere = data[:items], data[-items:] % data.size
    steps = (anywhere - 16 * ids).astype(np.int32)
    support.run_kernel(
        gpu_queue, TABLES, items, items, out, data, steps, options=f"-DITEMS={items}"
    )
    wanted = data[16 * ids + x % 16] + (ids + 1000 * (x % 16) + 7) + (ids + x % 64) + data[anywhere]
    np.testing.assert_array_equal(out, wanted.astype(np.uint32))
