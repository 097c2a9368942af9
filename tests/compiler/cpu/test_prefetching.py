"""What is prefetched, and what is left to the processor."""

import pytest

from tests.compiler.support import stage

SAXPY = """kernel void k(global float *y, global const float *x, float a, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
}"""


@pytest.mark.parametrize(("group", "is_fetched"), [((16, 16, 1), True), ((64, 4, 1), False)])
def test_only_short_rows_are_fetched_before_they_are_written(group, is_fetched):
    source = """kernel void k(global float *in, global float *out, int n) {
        local float tile[256];
        int x = get_local_id(0), y = get_local_id(1), at = get_global_id(1) * n + get_global_id(0);
        tile[y * get_local_size(0) + x] = in[at];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[at] = tile[x * get_local_size(1) + y];
    }"""
    assert bool(stage(source, "prefetch", local_size=group, global_size=(64, 64, 1))) == is_fetched


@pytest.mark.parametrize(("cpu", "is_prefetched"), [("skylake-avx512", True), ("znver4", False)])
def test_a_plain_stream_is_prefetched_where_the_processor_needs_it(cpu, is_prefetched):
    code = stage(SAXPY, "widen", cpu=cpu, global_size=(2**22, 1, 1))
    assert ("prefetch" in code) == is_prefetched


@pytest.mark.parametrize(("row", "is_prefetched"), [(16, False), (1000, True)])
def test_a_loop_around_barriers_prefetches_its_next_block(row, is_prefetched):
    source = f"""kernel void k(global float *y, global const float *x, int n) {{
        local float tile[16][16];
        int a = get_local_id(0), b = get_local_id(1);
        float sum = 0;
        for (int k = 0; k < n; k += 16) {{
            tile[b][a] = x[(k + b) * {row} + a];
            barrier(CLK_LOCAL_MEM_FENCE);
            sum += tile[a][b];
            barrier(CLK_LOCAL_MEM_FENCE);
        }}
        if (a == b) *y = sum;
    }}"""
    code = stage(source, "widen", local_size=(16, 16, 1), global_size=(16, 16, 1))
    assert ("prefetch" in code) == is_prefetched


@pytest.mark.parametrize(("rows", "is_prefetched"), [(16, False), (4096, True)])
def test_only_a_stencil_that_outgrows_the_caches_is_prefetched(rows, is_prefetched):
    source = """kernel void k(global float *y, global const float *x) {
        int i = get_global_id(1) * 256 + get_global_id(0);
        y[i] = x[i] + x[i + 256] + x[i + 65536];
    }"""
    code = stage(source, "widen", global_size=(256, rows, 1), effort="most")
    assert ("prefetch" in code) == is_prefetched


@pytest.mark.parametrize(
    ("loop", "index", "is_prefetched"),
    [
        ("int k = i; k < n; k += get_global_size(0)", "k", True),
        ("int k = 0; k < n; k++", "k * n + i", True),
        ("int k = 0; k < n; k++", "k * 16 + i", False),
        ("int turn = 0; turn < n; turn++) for (int k = 0; k < n; k++", "k * n + i", False),
    ],
)
def test_a_step_that_is_not_known_counts_as_long(loop, index, is_prefetched):
    source = f"""kernel void k(global float *y, global const float *x, int n) {{
        int i = get_global_id(0);
        float sum = 0;
        for ({loop}) sum += x[{index}];
        y[i] = sum;
    }}"""
    assert ("prefetch" in stage(source, "widen", global_size=(4096, 1, 1))) == is_prefetched


@pytest.mark.parametrize(("cpu", "lines"), [("haswell", 2), ("skylake-avx512", 4)])
def test_each_line_of_an_array_of_float4_is_prefetched_once(cpu, lines):
    source = """kernel void k(global float4 *y, global const float4 *x, int n) {
        float4 sum = 0;
        for (int k = 0; k < n; k++) sum += x[k * n + get_global_id(0)];
        y[get_global_id(0)] = sum;
    }"""
    code = stage(source, "keep_element_order", cpu=cpu, global_size=(4096, 1, 1))
    assert code.count("prefetch") == lines


@pytest.mark.parametrize(
    ("start", "rows", "lines"), [("starts[r]", 2**20, 4), ("starts[r]", 2**14, 0), ("0", 2**20, 0)]
)
def test_the_rows_of_a_large_sparse_matrix_are_prefetched(start, rows, lines):
    source = f"""kernel void k(global int *starts, global int *at, global float *a,
                               global float *x) {{
        int r = get_global_id(0), end = starts[r + 1];
        float sum = 0;
        for (int j = {start}; j < end; j++) sum += a[j] * x[at[j]];
        x[-r] = sum;
    }}"""
    code = stage(source, "prefetch_sparse_rows", width=1, global_size=(rows, 1, 1))
    assert code.partition("\n}")[0].count("llvm.prefetch") == lines


@pytest.mark.parametrize(("rows", "is_prefetched"), [(1, False), (16, True)])
def test_few_work_items_that_store_much_outgrow_the_caches_too(rows, is_prefetched):
    source = f"""kernel void k(global float *y, global const float *x) {{
        int i = get_global_id(1) * {rows} * 256 + get_global_id(0);
        _Pragma("unroll") for (int r = 0; r < {rows}; r++) y[i + 256 * r] += x[i + 256 * r];
    }}"""
    assert ("prefetch" in stage(source, "widen", global_size=(256, 256, 1))) == is_prefetched


@pytest.mark.parametrize(("step", "is_prefetched"), [(256, False), (65536, True)])
def test_launches_that_take_an_array_plane_by_plane_are_prefetched(step, is_prefetched):
    source = f"""kernel void k(global float *y, global const float *x, int plane) {{
        int i = plane * {step} + get_global_id(1) * 256 + get_global_id(0);
        y[i] = x[i] + x[i + 256];
    }}"""
    assert ("prefetch" in stage(source, "widen", global_size=(256, 256, 1))) == is_prefetched
