"""Kernels at the corners of the vectorizer, run on the platform."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import generate, run_variant, stage
from tests.support import build, call_in_child, launch, open_queue, run_kernel


@pytest.fixture(autouse=True)
def needs_cpu(device):
    import pyopencl as cl

    if not device.type & cl.device_type.CPU:
        pytest.skip("these are promises of the CPU device")


def test_items_that_return_before_a_barrier_do_not_come_back(queue):
    out = np.full(32, -1, np.int32)
    source = """kernel void k(global int *out, int n) {
        local int tile[32];
        int i = get_local_id(0);
        if (i >= n) return;
        tile[i] = i * i;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = tile[n - 1 - i];
    }"""
    run_kernel(queue, source, 32, 32, out, np.int32(21))
    assert out.tolist() == [n * n for n in range(20, -1, -1)] + [-1] * 11


def test_restrict_keeps_no_value_across_a_barrier(queue):
    data = np.zeros(2, np.int32)
    source = """kernel void k(global int *restrict data) {
        int before = data[0];
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_local_id(0) == 5) data[0] = 9;
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_local_id(0) == 2) data[1] = data[0] - before;
    }"""
    run_kernel(queue, source, 8, 8, data)
    assert data.tolist() == [9, 9]


@pytest.mark.parametrize("size", [(5, 3, 2), (300, 70, 9), (1, 1, 4000)])
@pytest.mark.parametrize("used", [0, 1, 2])
def test_work_items_run_along_dimensions_that_the_kernel_ignores(queue, size, used):
    source = f"kernel void k(global int *n) {{ atomic_inc(n + get_global_id({used})); }}"
    assert {1, 2} - {used} <= set(generate(source).flat_dimensions)
    counts = np.zeros(size[used], np.int32)
    launch(queue, build(queue.context, source).k, size, None, counts)
    assert_array_equal(counts, np.prod(size) // size[used])


ALONE = """kernel __attribute__((reqd_work_group_size(1, 1, 1))) void k(global int *out) {
    local int squares[16], count;
    int x = get_group_id(0), y = get_group_id(1);
    count = y;
    for (int i = 0; i < 16; i++) squares[i] = i * i + x;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < x; i++) atomic_add(&count, squares[(i * x + y) % 16]);
    out[y * get_num_groups(0) + x] = count;
}"""


def test_groups_of_one_item_share_a_vector_but_no_local_memory(queue):
    assert generate(ALONE).free_tile
    out = np.zeros((3, 37), np.int32)
    launch(queue, build(queue.context, ALONE).k, (37, 3), (1, 1), out, offset=(5, 2))
    assert out.tolist() == [
        [y + sum(((i * x + y) % 16) ** 2 + x for i in range(x)) for x in range(37)]
        for y in range(3)
    ]


def test_a_sub_group_barrier_alone_keeps_a_sub_group_together(queue):
    """Rows of two would otherwise make vectors of less than a sub-group."""
    out = np.zeros(16, np.int32)
    source = """kernel void k(global int *out) {
        local int tile[16];
        int i = get_local_linear_id();
        tile[i] = i + 100;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = tile[i ^ 7];
    }"""
    run_kernel(queue, source, (2, 8), (2, 8), out, options="-cl-std=CL3.0")
    assert out.tolist() == [(i ^ 7) + 100 for i in range(16)]


def take_a_lock():
    data = np.zeros(2, np.int32)
    source = """kernel void k(volatile global int *data) {
        while (atomic_cmpxchg(data, 0, 1)) {}
        data[1] += 1;
        atomic_xchg(data, 0);
    }"""
    run_kernel(open_queue(), source, 256, 64, data)
    return data.tolist()


def test_a_spin_lock_ends():
    assert call_in_child(take_a_lock, timeout=60) == [0, 256]


def test_division_by_a_constant_zero_keeps_the_rest_of_the_kernel(queue):
    out = np.zeros(16, np.int32)
    source = """kernel void k(global int *out) {
        int i = get_global_id(0), zero = 0;
        if (i / zero > 3) out[i] = 1;
        out[i] = 7 + (INT_MIN / (i - i - 1) & 0);
    }"""
    run_kernel(queue, source, 16, None, out, options="-w")
    assert out.tolist() == [7] * 16


def test_a_double_becomes_a_half_with_one_rounding(queue):
    values = np.array([1 + 2**-11 + 2**-30, 65519.99, 2**-25 + 2**-60, -0.1])
    out = np.zeros(4, np.float16)
    source = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void k(global half *out, global double *x) {
        out[get_global_id(0)] = (half)x[get_global_id(0)];
    }"""
    run_kernel(queue, source, 4, None, out, values)
    assert_array_equal(out, values.astype(np.float16))


def rounded_results():
    data = np.random.default_rng(2).uniform(0.1, 9, 301).astype(np.float32)
    source = """kernel void k(global float *x, int steps) {
        float v = x[get_global_id(0)], sum = 0;
        for (int i = 1; i <= steps; i++) sum += v * v / i + rsqrt(v + i) * sin(sum) - v * 0.3f;
        x[get_global_id(0)] = sum;
    }"""
    run_kernel(open_queue(), source, 301, None, data, np.int32(5), options="-cl-fast-relaxed-math")
    return data.tobytes()


def test_every_variant_rounds_alike():
    settings = [{}, {"WEFTCL_WIDTH": "1"}, {"WEFTCL_SPECIALIZE": "always"}]
    assert len({call_in_child(rounded_results, env=env) for env in settings}) == 1


def test_what_a_compare_and_swap_returns_outlives_its_loop_and_a_barrier(queue):
    total, seen = np.zeros(1, np.int32), np.zeros(96, np.int32)
    source = """kernel void k(volatile global int *total, global int *seen) {
        int old, expected;
        do {
            expected = *total;
            old = atomic_cmpxchg(total, expected, expected + 2);
        } while (old != expected);
        barrier(CLK_GLOBAL_MEM_FENCE);
        seen[get_global_id(0)] = old;
    }"""
    program = build(queue.context, source)
    launch(queue, program.k, 96, 48, total, seen)
    assert sorted(seen) == list(range(0, 192, 2))
    assert generate(source, width=8).width == 8


def test_a_function_with_a_barrier_works_where_llvm_thinks_that_its_call_is_rare(queue):
    out = np.arange(16, dtype=np.int32)
    source = """
    #define STEP next = x[(i + 1) % 16]; barrier(FENCE); x[i] = next; barrier(FENCE);
    #define UNLESS(k) if (x[k] > n) return;
    void rotate(global int *x) { int i = get_local_id(0), next; STEP STEP STEP }
    kernel void k(global int *x, int n) {
        UNLESS(0) UNLESS(1) UNLESS(2) UNLESS(3) UNLESS(4) UNLESS(5) UNLESS(6) UNLESS(7) UNLESS(8)
        barrier(FENCE);
        rotate(x);
        rotate(x);
    }"""
    run_kernel(queue, source, 16, 16, out, np.int32(99), options="-DFENCE=CLK_GLOBAL_MEM_FENCE")
    assert out.tolist() == [*range(6, 16), *range(6)]


@pytest.mark.parametrize("space", ["global", "local"])
@pytest.mark.parametrize("dtype", [np.int32, np.uint32])
@pytest.mark.parametrize(
    ("name", "update"),
    [
        *(("add", np.add), ("sub", np.subtract), ("min", np.minimum), ("max", np.maximum)),
        *(("and", np.bitwise_and), ("or", np.bitwise_or), ("xor", np.bitwise_xor)),
    ],
)
def test_lanes_with_one_address_share_an_atomic_and_see_their_turns(space, dtype, name, update):
    type = "int" if dtype is np.int32 else "uint"
    source = f"""kernel void k(global {type} *x, global {type} *global_total) {{
        local {type} local_total[1];
        local_total[0] = *global_total;
        barrier(CLK_LOCAL_MEM_FENCE);
        int i = get_global_id(0);
        if (i % 5) x[i] = atomic_{name}({space}_total, x[i]);
        barrier(CLK_LOCAL_MEM_FENCE);
        *global_total = *{space}_total;
    }}"""
    x = np.random.default_rng(0).integers(-(2**31), 2**31, 41).astype(dtype)
    takes_part = np.arange(41) % 5 > 0
    total, expected = x[:1].copy(), x.copy()
    *expected[takes_part], last = update.accumulate([x[0], *x[takes_part]], dtype=dtype)
    code = run_variant(source, (41,), (41,), x, total, width=8)
    assert_array_equal([*x, *total], [*expected, last])
    assert "turns" not in code.remarks


@pytest.mark.parametrize("length", [1, 5, 32])
def test_lanes_that_mostly_have_one_address_share_an_atomic(length):
    source = """kernel void k(global int *x, global int *totals, int length) {
        int i = get_global_id(0);
        if (i % 8) x[i] = atomic_add(totals + i / length, x[i]);
    }"""
    x, totals = np.arange(100, dtype=np.int32), np.zeros(100, np.int32)
    expected_x, expected_totals = x.copy(), totals.copy()
    for i in (i for i in range(100) if i % 8):
        expected_x[i] = expected_totals[i // length]
        expected_totals[i // length] += i
    code = run_variant(source, (100,), (100,), x, totals, length, width=8)
    assert_array_equal(totals, expected_totals)
    assert_array_equal(x, expected_x)
    assert "turns" not in code.remarks


def test_a_private_array_is_sorted_without_masked_accesses():
    source = """kernel void k(global int *out, global const int *in, int n) {
        int i = get_global_id(0), v[40];
        for (int j = 0; j < n; j++) v[j] = in[j * 100 + i];
        for (int j = 1; j < n; j++)
            for (int k = j; k > 0 && v[k - 1] > v[k]; k--) {
                int larger = v[k - 1]; v[k - 1] = v[k]; v[k] = larger;
            }
        out[i] = v[n / 2];
    }"""
    given, out = np.random.default_rng(1).integers(0, 999, (39, 100), np.int32), np.zeros(100, "i4")
    run_variant(source, (100,), (100,), out, given, 39, width=8)
    assert_array_equal(out, np.median(given, axis=0))
    code = stage(source, "widen", width=8)
    assert all("addrspace(1)" in line for line in code.splitlines() if "llvm.masked" in line)
