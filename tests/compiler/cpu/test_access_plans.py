"""Ways to spell an address that need no gather for each word, with buffers that end at a page."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import at_end_of_page, generate, run_variant, stage

DTYPES = {"uchar": np.uint8, "short": np.int16, "int": np.int32, "long": np.int64}
HOT = {"effort": "most", "disjoint": True, "width": 8}


def numbers(dtype, *shape):
    return at_end_of_page(np.random.default_rng(0).integers(0, 100, shape).astype(dtype))


@pytest.mark.parametrize("type", DTYPES)
@pytest.mark.parametrize(("length", "fields"), [(3, (0, 1, 2)), (11, (1, 2, 4, 5, 6, 7, 10))])
def test_fields_of_scattered_elements_move_in_pieces(type, length, fields):
    moves = "".join(f"to[{field}] = from[{field}] + {field};" for field in fields)
    source = f"""kernel void k(global {type} *in, global {type} *out, global int *at) {{
        int i = get_global_id(0);
        global {type} *from = in + at[i] * {length}, *to = out + (i * 7 % 37) * {length};
        if (i < 32 || i % 2) {{ {moves} }}
    }}"""
    data, out = numbers(DTYPES[type], 37, length), numbers(DTYPES[type], 37, length)
    at, expected = np.arange(37, dtype=np.int32)[::-1].copy(), out.copy()
    for i in (*range(32), 33, 35):
        expected[i * 7 % 37, fields] = data[at[i], fields] + fields
    code = run_variant(source, (37,), (37,), data, out, at, **HOT)
    assert_array_equal(out, expected)
    assert f"gather of {len(fields)} neighbouring elements" in code.remarks


@pytest.mark.parametrize("type", DTYPES)
@pytest.mark.parametrize("loop", ["int k = 0; k < n; k++", "int k = n - 1; k >= i % 3; k--"])
def test_work_items_that_walk_along_rows_of_their_own(type, loop):
    source = f"""kernel void k(global {type} *in, global {type} *out, int n) {{
        int i = get_global_id(0);
        {type} sum = 0;
        for ({loop}) out[i * n + k] = sum += in[i * n + k];
    }}"""
    data, out = numbers(DTYPES[type], 40, 21), numbers(DTYPES[type], 40, 21)
    expected = out.copy()
    for i in range(40):
        walk = range(21) if "k++" in loop else range(20, i % 3 - 1, -1)
        expected[i, walk] = data[i, walk].cumsum().astype(data.dtype)
    code = run_variant(source, (40,), (40,), data, out, 21, **HOT)
    assert_array_equal(out, expected)
    assert "scatter of" in code.remarks and "with a transpose" in code.remarks


def test_a_field_is_not_read_before_a_store_that_may_reach_it():
    source = """kernel void k(global int *a, global int *b, global int *at) {
        int i = at[get_global_id(0)] * 4;
        a[i] = 1;
        int first = b[i + 1];
        a[i + 2] = 2;
        a[i + 3] = first + b[i] + b[i + 2];
    }"""
    data = np.full((16, 4), 10, np.int32)
    run_variant(source, (16,), (16,), data, data, np.arange(16, dtype=np.int32), width=8)
    assert_array_equal(data, [[1, 10, 2, 13]] * 16)


@pytest.mark.parametrize("cpu", [None, "haswell"])
@pytest.mark.parametrize("index", ["clamp(l - 1, 0, n)", "l ^ n & 7", "l / 2", "63 - l * l % 64"])
def test_nearby_words_of_local_memory(cpu, index):
    source = f"""kernel void k(global int *out, int n) {{
        local int tile[64];
        int l = get_local_id(0);
        tile[l] = l * 3;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l % 5) out[l] = tile[{index}];
    }}"""
    out, l = np.zeros(64, np.int32), np.arange(64)  # noqa: E741
    run_variant(source, (64,), (64,), out, 45, cpu=cpu, width=8)
    places = {"c": np.clip(l - 1, 0, 45), "l": l ^ 5 if "^" in index else l // 2}
    assert_array_equal(out, places.get(index[0], 63 - l * l % 64) * 3 * (l % 5 > 0))


@pytest.mark.parametrize("cpu", [None, "haswell"])
@pytest.mark.parametrize("entries", [3, 16, 29])
def test_a_small_table_is_permuted_in_registers(cpu, entries):
    table = np.arange(entries) ** 3 % 101
    source = f"""constant int table[] = {{{", ".join(map(str, table))}}};
    kernel void k(global int *x) {{ x[get_global_id(0)] = table[x[get_global_id(0)]]; }}"""
    x = numbers(np.int32, 64) % entries
    expected = table[x]
    assert "gather" not in run_variant(source, (64,), (64,), x, cpu=cpu, width=8).remarks
    assert_array_equal(x, expected)


@pytest.mark.parametrize("type", ["uchar", "short"])
def test_small_elements_are_gathered_from_a_buffer_at_any_address(type):
    source = f"""kernel void k(global {type} *table, global int *x) {{
        x[get_global_id(0)] = table[x[get_global_id(0)]];
    }}"""
    table, x = numbers(DTYPES[type], 101), np.arange(104, dtype=np.int32) * 7 % 101
    expected = table[x]
    run_variant(source, (104,), (104,), table, x, width=8)
    assert_array_equal(x, expected)


@pytest.mark.parametrize("type", ["int", "uint", "size_t"])
@pytest.mark.parametrize("width", [5, 16, 37])
@pytest.mark.parametrize("is_known", [False, True])
def test_a_flat_index_is_divided_once_for_a_vector(type, width, is_known):
    source = f"""kernel void k(global int *in, global int *bias, global int *out,
                               int width, int n) {{
        for ({type} i = get_global_id(0); i < n; i += get_global_size(0))
            out[i] = in[i / width * (width + 3) + i % width] + bias[i / width];
    }}"""
    data, bias = numbers(np.int32, 9, width + 3), numbers(np.int32, 9)
    out = numbers(np.int32, 9, width)
    promises = HOT | {"integers": ((3, width),) * is_known}
    code = run_variant(source, (48,), (48,), data, bias, out, width, out.size, **promises)
    assert_array_equal(out, data[:, :width] + bias[:, None])
    assert "gather" not in code.remarks or (is_known and width < 8)


def test_a_choice_between_arrays_needs_no_gather():
    source = """kernel void k(global int *a, global int *b, global int *c, global int *d, int n) {
        int i = get_global_id(0);
        (i % 3 ? c : d)[i] = i < n ? a[i] : b[i - n];
    }"""
    a, b, (c, d) = numbers(np.int32, 21), numbers(np.int32, 16), np.zeros((2, 37), np.int32)
    remarks = run_variant(source, (37,), (37,), a, b, c, d, 21, **HOT).remarks
    assert_array_equal(c + d, [*a, *b])
    assert not c[::3].any() and "scatter" not in remarks


def test_warps_of_a_flat_group_need_no_gather():
    source = """kernel void k(global int *in, global int *out, int n) {
        int lane = get_local_id(0) & 31, warp = get_local_id(0) / 32;
        out[warp * n + (lane ^ 16)] = in[warp] + (lane < 16 ? in[lane] : 0);
    }"""
    data, out = numbers(np.int32, 16), np.zeros((4, 40), np.int32)
    remarks = run_variant(source, (128,), (128,), data, out, 40, width=16, effort="most").remarks
    assert_array_equal(out[:, :32], data[:4, None] + np.concatenate([0 * data, data]))
    assert not {"gather", "scatter", "masked"} & {*remarks.split()}


SUMS = """kernel void k(global float *sums, global float *x, global int *count, int n) {
    local float tile[64];
    for (int round = 0; round < n; round++) {
        tile[get_local_id(0)] = x[round * 64 + get_local_id(0)];
        %s;
        for (int j = 0; j < n; j++) sums[get_global_id(0)] += tile[j & 63] * x[j];
        %s;
    }
}"""


@pytest.mark.parametrize("between", ["barrier(CLK_LOCAL_MEM_FENCE)", "atomic_inc(count)"])
def test_a_sum_in_global_memory_stays_in_a_register_beside_barriers_and_atomics(between):
    inner_loop = stage(SUMS % (between, between), "prepare", disjoint=True).split("@llvm.fma")[1]
    assert "store" not in inner_loop.split("br ")[0]


def test_data_behind_a_lock_is_read_again_in_each_turn():
    source = """kernel void k(global int *lock, global float *sum, int n) {
        for (int i = 0; i < n; i++) {
            while (atomic_dec(lock) <= 0) atomic_inc(lock);
            *sum += i;
            atomic_inc(lock);
        }
    }"""
    assert "phi float" not in stage(source, "optimize", disjoint=True)


def test_a_guard_that_a_loop_does_not_change_leaves_it():
    source = """kernel void k(global float *x, int n, int m) {
        for (int j = 0; j < n; j++) if (get_global_id(0) < m) x[get_global_id(0) * n + j] *= 3;
    }"""
    assert generate(source, disjoint=True).width == 1
    assert "x float>" in stage(source, "optimize", disjoint=True)


@pytest.mark.parametrize("cpu", [None, "haswell"])
@pytest.mark.parametrize("space", ["constant", "local"])
@pytest.mark.parametrize("type", ["uchar", "short", "int"])
@pytest.mark.parametrize(
    ("index", "row"),
    [
        ("row * 16 + (v & 15)", 5),
        ("row * 16 + (v & 31)", 18),  # The range ends behind the table.
        ("row * 16 + 15 - (v & 31)", 0),  # It starts before the table.
        ("row + v % 11 * 2", 277),
    ],
)
def test_lanes_pick_from_the_part_of_a_table_that_their_range_allows(cpu, space, type, index, row):
    table = np.random.default_rng(1).integers(0, 127, 301)
    source = f"""constant {type} constant_table[] = {{{", ".join(map(str, table))}}};
    kernel void k(global uint *x, int row) {{
        local {type} local_table[301];
        for (int n = get_local_id(0); n < 301; n += 16) local_table[n] = constant_table[n];
        barrier(CLK_LOCAL_MEM_FENCE);
        uint i = get_global_id(0), v = x[i];
        if (v != 3) x[i] = {space}_table[{index}];
    }}"""
    v = np.arange(32, dtype=np.int32) % 13
    expected = np.where(v != 3, table[eval(index, {"row": row, "v": v})], 3)
    code = run_variant(source, (32,), (16,), v, row, cpu=cpu, local_size=(16, 1, 1), **HOT)
    assert_array_equal(v, expected)
    assert "k.cl:7: gather" not in code.remarks


def test_a_pointer_that_moves_through_nested_loops_keeps_its_stride():
    source = """kernel void k(global int *in, global int *out, int n) {
        int i = get_global_id(0);
        global int *to = out + i;
        for (int a = 0; a < n; a++)
            for (int b = 0; b <= a; b++, to += 37)
                *to = in[a * n + i + b];
    }"""
    data, out = numbers(np.int32, 80), numbers(np.int32, 6, 37)
    code = run_variant(source, (37,), (37,), data, out, 3, **HOT)
    starts = [3 * a + b for a in range(3) for b in range(a + 1)]
    assert_array_equal(out, data[np.add.outer(starts, np.arange(37))])
    assert "scatter, unless" in code.remarks
