"""What becomes of whole kernels, read from the remarks and by counts rather than from a clock."""

import re

import pytest

from tests.compiler.support import generate, stage
from tests.support import ROOT
from weftcl.opencl import ChannelOrder, ChannelType

SAXPY = """kernel void k(global float *y, global const float *x, float a, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
}"""
PRODUCT = """kernel void k(global const float *a, global const float *b, global float *c, int n) {
    int row = get_global_id(%d), column = get_global_id(%d);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}"""


@pytest.mark.parametrize(("cpu", "width"), [("skylake-avx512", 16), ("haswell", 8), ("x86-64", 4)])
def test_the_width_follows_the_processor(cpu, width):
    remarks = generate(SAXPY, cpu).remarks
    assert remarks.startswith(f"Kernel k was successfully vectorized ({width})\n")
    assert "gather" not in remarks and "masked" not in remarks


@pytest.mark.parametrize(
    "guard",
    [
        "if (any(p >= size)) return;",
        "if (!all(p > 0 && p < size - 1)) return;",
        "int2 inside = p < size; if (!inside.x || !inside.y) return;",
        "if (p.x >= size.x) return; out[p.x] = 0; if (p.y + p.x >= box.height) return;",
    ],
)
def test_guards_on_vectors_and_on_a_structs_fields_leave_no_mask_inside(guard):
    remarks = generate(f"""typedef struct {{ int width, height; }} Box;
    kernel void k(global int *out, int2 size, Box box) {{
        int2 p = (int2)(get_global_id(0), get_global_id(1));
        {guard}
        out[p.y * size.x + p.x] += 1;
    }}""").remarks
    assert "vectorized (16)" in remarks and "masked" not in remarks


def test_pixels_away_from_the_border_of_an_image_are_neighbours():
    source = """kernel void k(read_only image2d_t in, write_only image2d_t out, int width) {
        int2 p = (int2)(get_global_id(0), get_global_id(1));
        if (p.x >= width) return;
        write_imagef(out, p, read_imagef(in, CLK_ADDRESS_CLAMP_TO_EDGE, p + 1));
    }"""
    formats = tuple((index, ChannelOrder.RGBA, ChannelType.FLOAT) for index in range(2))
    remarks = generate(source, image_formats=formats).remarks
    assert "vectorized (16)" in remarks and "gather" not in remarks and "masked" not in remarks


def test_gathers_and_masks_are_reported_by_line():
    remarks = generate("""kernel void k(global float *y, global const int *at) {
        int j = at[get_global_id(0)];
        if (j >= 0)
            y[get_global_id(0)] = exp(y[j]);
    }""").remarks
    assert "k.cl:4: gather\n" in remarks and "masked region" in remarks


def test_lanes_run_along_the_dimension_with_contiguous_accesses():
    assert "dimension" not in generate(PRODUCT % (1, 0)).remarks
    turned = generate(PRODUCT % (0, 1))
    assert "lanes run along dimension 1" in turned.remarks and "gather" not in turned.remarks


def test_single_work_items_follow_each_other_in_memory_too():
    code = generate("""kernel void k(global volatile int *cells, int n) {
        cells[get_global_id(0) * n + get_global_id(1)] += 1;
    }""")
    assert (code.width, code.inner_dimension) == (1, 1)


def test_a_search_is_timed_in_both_widths_however_deep_it_lies():
    code = generate("""kernel void k(global const int *keys, global int *out, int n) {
        int i = get_global_id(0), key = out[i], low = 0;
        for (int pass = 0; pass < n; pass++)
            if (keys[pass] < key)
                if (keys[pass * key] & 1)
                    for (int high = n; low < high;) {
                        int middle = (low + high) / 2;
                        if (keys[middle] < key) low = middle + 1; else high = middle;
                    }
        out[i] = low;
    }""")
    assert {code.width, code.rival_width} == {1, 16}


def test_a_matrix_product_is_blocked_in_registers():
    columns, rows, _ = generate(PRODUCT % (1, 0)).free_tile
    assert columns // 16 * rows >= 8 and rows > 1


@pytest.mark.parametrize("cpu", ["skylake-avx512", "haswell"])
def test_vectors_that_do_not_fit_the_registers_are_kept_aligned(cpu):
    source = """kernel void k(global float *x, int n) {
        float sums[40] = {0};
        for (int k = 0; k < n; k++)
            _Pragma("unroll") for (int j = 0; j < 40; j++) sums[j] += x[get_global_id(0) + k + j];
        _Pragma("unroll") for (int j = 0; j < 40; j++) x[get_global_id(0) + j * n] = sums[j];
    }"""
    spills = re.findall(r"(vmov\w+).*# (?:32|64)-byte Spill", stage(source, "assembly", cpu=cpu))
    assert spills and not {"vmovups", "vmovdqu", "vmovdqu64"} & {*spills}


def test_a_tile_tests_its_rows_apart_from_its_columns():
    source = (PRODUCT % (1, 0)).replace(
        "float sum", "if (row >= n || column >= n) return; float sum"
    )
    code = stage(source, "widen")
    assert 0 < code.count("x i1>") < 32  # 16 vectors, of which each would need several masks


def test_likely_neighbours_move_as_one_under_a_mask_on_avx2():
    source = """kernel void k(global uint *keys, uint distance) {
        uint i = get_global_id(0), partner = i ^ distance;
        if (partner > i && keys[i] > keys[partner]) keys[partner] = i;
    }"""
    assert "masked.store" in stage(source, "widen", cpu="haswell")


@pytest.mark.parametrize("cpu", ["skylake-avx512", "haswell"])
def test_a_tile_of_many_rows_writes_whole_cache_lines(cpu):
    source = """kernel void k(global const float *in, global float *out, int n) {
        int x = get_global_id(0), y = get_global_id(1);
        out[y * n + x] = in[x * n + y];
    }"""
    columns, rows, _ = generate(source, cpu).free_tile
    assert columns >= 16 and rows > 1


def test_lanes_that_take_turns_read_their_operands_from_small_stores():
    source = "kernel void k(global int *n, global int *x) { atomic_inc(n + x[get_global_id(0)]); }"
    code = stage(source, "assembly", width=16)
    assert set(re.findall(r"vmov\w+\s+%(.mm)\d+, .*\(%rsp\)\n", code)) == {"ymm"}


def test_a_kernel_that_sees_its_group_is_not_regrouped():
    assert generate(SAXPY).free_tile
    assert generate(SAXPY.replace("a * x[i]", "get_local_id(0)")).free_tile is None


def test_small_groups_get_narrow_vectors():
    source = SAXPY.replace("a * x[i]", "x[i] * get_group_id(0)")
    assert generate(source, local_size=(8, 8, 1)).width == 8
    assert "too small" in generate(source, local_size=(1, 1, 2)).remarks
    assert generate(source, local_size=(1, 1, 1)).width == 16


def test_a_lone_work_item_has_its_loop_vectorized():
    source = "kernel void k(global int *a, int n) { for (int i = 0; i < n; i++) a[i] *= a[i]; }"
    assert "vpmulld" in stage(source, "assembly", global_size=(1, 1, 1))


def test_a_stride_that_is_known_needs_no_gather():
    source = SAXPY.replace("y[i] += a * x[i]", "y[i] = x[100 * i]")
    interior = stage(source, "widen", width=16).split("llvm.masked")[0]
    assert interior.count("load float") >= 16


def test_only_a_doubtful_width_has_a_rival():
    search = SAXPY.replace("if (i < n) y[i] += a * x[i]", "while (i % n) n--; y[i] = n")
    assert (generate(SAXPY).rival_width, generate(search).rival_width) == (0, 1)
    assert generate(search, width=8).rival_width == 0


@pytest.mark.parametrize(("steps", "rival_width"), [(2, 16), (100, 0)])
def test_a_tie_between_widths_earns_a_rival_only_for_small_code(steps, rival_width):
    step = "row[%d] = ((row[%d] * a + 1) * a + 1) * a + 1;\n"
    body = "".join(step % (17 * n, 17 * n + 5) for n in range(steps))
    code = generate(f"""kernel void k(global double *x, double a) {{
        global double *row = x + 4099 * get_global_id(0);
        {body}
    }}""")
    assert (code.width, code.rival_width) == (1, rival_width)


def test_vectors_that_fill_the_registers_have_no_rival():
    source = """kernel void k(global uint8 *x, int n) {
        uint8 a = x[get_global_id(0)], b = ~a;
        for (int i = 0; i < n && a.s0; i++) {
            a += rotate(b, 7u) ^ (a >> 3);
            b += rotate(a, 9u) ^ (b << 5);
        }
        x[get_global_id(0)] = a + b;
    }"""
    code = generate(source, "haswell")
    assert (code.width, code.rival_width) == (1, 0)


@pytest.mark.parametrize(("cpu", "items"), [("skylake-avx512", 4), ("haswell", 2)])
def test_a_long_chain_is_interleaved_even_if_some_values_are_spilled(cpu, items):
    source = """#define STEP(a, b, c, d, n) a = b + rotate(a + (b & c | ~b & d) + n, 7u + n);
    #define ROUND(n) STEP(a, b, c, d, n) STEP(d, a, b, c, n) STEP(c, d, a, b, n) STEP(b, c, d, a, n)
    kernel void k(global uint16 *x, int n) {
        global uint16 *own = x + 4 * get_global_id(0);
        uint16 a = own[0], b = own[1], c = own[2], d = own[3];
        for (int i = 0; i < n; i++) {
            ROUND(1) ROUND(2) ROUND(3) ROUND(4) ROUND(5) ROUND(6) ROUND(7) ROUND(8)
        }
        own[0] = a ^ b ^ c ^ d;
    }"""
    assert f"up to {items} work-items" in generate(source, cpu).remarks


def test_a_scalar_kernel_compares_its_vectors_whole():
    source = """kernel void k(global int4 *x, global int4 *y) {
        int4 a = x[get_global_id(0)], b = y[get_global_id(0)];
        if (a.x == b.x || a.y == b.y || a.z == b.z || a.w == b.w) x[get_global_id(0)] = a * b;
    }"""
    assert "extractelement" not in stage(source, "widen", width=1)


def test_rows_of_their_own_stay_scalar():
    remarks = generate("""kernel void k(global int *start, global float *v, global float *y) {
        int row = get_global_id(0);
        float sum = 0;
        for (int j = start[row]; j < start[row + 1]; j++) sum += v[j] * v[start[j]];
        y[row] = sum;
    }""").remarks
    assert "was not vectorized" in remarks and "far apart (k.cl:4)" in remarks


def test_many_math_calls_share_one_vector_function():
    source = "kernel void k(global float%s *x) { x[get_global_id(0)] = sin(x[get_global_id(0)]); }"
    assert "sin_float.wide" in stage(source % "16", "widen", width=8)
    assert "sin_float.wide" not in stage(source % "", "widen", width=8)


def test_a_tree_sum_saves_nothing_for_each_work_item():
    code = generate((ROOT / "benchmarks/workloads/reduce.cl").read_text())
    assert (code.width, code.item_bytes) == (16, 0)


def test_a_long_scalar_chain_is_interleaved_in_the_first_build():
    lookups = "v = table[v & 255] + (table[v >> 24] ^ v);" * 100
    code = generate(f"""kernel void k(global uint *x, int n) {{
        uint table[256], v = x[get_global_id(0)];
        for (int i = 0; i < 256; i++) table[i] = v * i;
        for (int i = 0; i < n; i++) {{ {lookups} table[i & 255] = v; }}
        x[get_global_id(0)] = v;
    }}""")
    assert code.width == 1 and code.free_tile[0] > 1


def test_a_loop_that_refills_a_buffer_does_not_outweigh_the_math():
    code = generate(
        """kernel void k(global uint *states, global float *out) {
        global uint *mine = states + get_global_id(0) * 513;
        float value = 1;
        for (int step = 0; step < 250; step++) {
            if (mine[512] >= 512) {
                for (int i = 0; i < 511; i++) mine[i] = mine[i + 1] ^ mine[i] >> 1;
                mine[512] = 0;
            }
            value *= exp(log(value + step) / exp(mine[mine[512]++] * 1e-10f));
        }
        out[get_global_id(0)] = value;
    }""",
        "skylake-avx512",
    )
    assert code.width == 16


def test_a_switch_of_many_cases_stays_scalar():
    cases = "".join(f"case {n}: a = a * {n}.5f + x[i + {n}]; break;" for n in range(150))
    code = generate(f"""kernel void k(global int *op, global float *x) {{
        int i = get_global_id(0);
        float a = x[i];
        switch (op[i]) {{ {cases} }}
        x[i] = a;
    }}""")
    assert (code.width, code.rival_width) == (1, 0) and "different ways" in code.remarks


@pytest.mark.parametrize(("step", "stays_scalar"), [(1, False), (2, False), (1024, True)])
def test_a_sum_down_a_column_is_not_left_to_llvms_vectorizer(step, stays_scalar):
    source = f"""kernel void k(global int *y, global const int *x, int n) {{
        int sum = 0;
        for (int i = 0; i < n; i++) sum += x[i * {step} + get_global_id(0)];
        y[get_global_id(0)] = sum;
    }}"""
    text = stage(source, "keep_column_walks_scalar", width=1, effort="most")
    assert bool(text) == stays_scalar


@pytest.mark.parametrize(("items", "rival_width"), [(1024, 32), (48, 16)])
def test_the_rival_of_a_scalar_search_overlaps_two_gathers(items, rival_width):
    source = """kernel void k(global const int *keys, global int *out, int n) {
        int i = get_global_id(0), key = out[i], low = keys[i];
        for (int high = n; low < high;) {
            int middle = (low + high) / 2;
            if (keys[middle] < key) low = middle + 1; else high = middle;
        }
        for (int k = 0; k < n; k++) atomic_add(out + keys[low + k], key);
    }"""
    code = generate(source, global_size=(items, 1, 1))
    assert (code.width, code.rival_width) == (1, rival_width)


@pytest.mark.parametrize("integers", [(), ((3, 1024),)])
def test_rows_of_a_product_share_their_long_steps(integers):
    source = """kernel void k(global float *a, global float *b, global float *c, int n) {
        int x = get_global_id(0), y = get_global_id(1);
        float sum = 0;
        for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
        c[y * n + x] = sum;
    }"""
    assert re.search(r"\(\d x [48]\)", generate(source, integers=integers).remarks)


def test_a_product_that_is_blocked_by_hand_is_not_tiled_again():
    source = (ROOT / "benchmarks/other_workloads/blocked_product.cl").read_text()
    source = source.replace("void multiply", "void k")
    code = generate(source, "znver3", integers=((3, 1024), (4, 1024)), effort="most")
    assert code.width == 8 and "interleaved" not in code.remarks


@pytest.mark.parametrize(("type", "is_rolled"), [("float", True), ("int", False)])
def test_a_sparse_row_of_floats_is_not_unrolled(type, is_rolled):
    source = f"""kernel void k(global int *starts, global {type} *x, global {type} *y) {{
        int row = get_global_id(0);
        {type} sum = 0;
        for (int j = starts[row]; j < starts[row + 1]; j++) sum += x[j];
        y[row] = sum;
    }}"""
    assert bool(stage(source, "keep_sums_rolled", width=1, effort="most")) == is_rolled


@pytest.mark.parametrize(("end", "rival_width"), [("n", 0), ("ends[i]", 1)])
def test_only_a_loop_that_data_ends_leaves_doubt_about_vectors(end, rival_width):
    source = f"""kernel void k(global float *x, global int *ends, int n) {{
        int i = get_global_id(0);
        for (int k = i; k < {end}; k += get_global_size(0)) x[k] = exp(x[k]) * erf(x[k]);
    }}"""
    assert generate(source).rival_width == rival_width


@pytest.mark.parametrize(("effort", "is_unrolled"), [("least", False), ("normal", True)])
def test_the_least_effort_unrolls_no_loop(effort, is_unrolled):
    source = """kernel void k(global int *x) {
        for (int k = 0; k < 12; k++) x[k] = x[k] * x[k + 1] + k;
    }"""
    assert (" phi " not in stage(source, "prepare", effort=effort)) == is_unrolled


@pytest.mark.parametrize(("index", "is_folded"), [("3", True), ("x[0]", False)])
def test_a_struct_argument_is_never_copied_and_if_possible_specialized(index, is_folded):
    source = f"""typedef struct {{ int n; int table[100]; }} Settings;
    kernel void k(global int *x, Settings settings) {{
        x[get_global_id(0)] = settings.n + settings.table[{index}];
    }}"""
    code = stage(source, "prepare", integers=((1, 12345),))
    assert "alloca" not in code and ("12345" in code) == is_folded


def test_a_loop_that_carries_a_minimum_through_each_step_is_not_left_to_llvm():
    source = """kernel void k(global int *out, global const uchar *text, int n) {
        int i = get_global_id(0), row[65] = {0};
        for (int a = 0; a < n; a++)
            for (int b = 1; b <= n; b++)
                row[b] = min(row[b], row[b - 1]) + (text[i * 64 + b] != a);
        out[i] = row[n];
    }"""
    assert generate(source, disjoint=True).width == 16


def test_a_tile_of_local_memory_is_not_spilled_as_whole_vectors():
    source = """kernel void k(global float *out, global const float *in, int steps) {
        local float tile[64];
        float sums[16] = {0};
        int x = get_local_id(0) + 16 * get_local_id(1);
        for (int step = 0; step < steps; step++) {
            tile[x] = in[64 * step + x];
            barrier(CLK_LOCAL_MEM_FENCE);
            _Pragma("unroll") for (int n = 0; n < 64; n++)
                sums[n % 16] += tile[n] * in[n / 16 * steps + x];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        for (int n = 0; n < 16; n++) out[n * steps + x] = sums[n];
    }"""
    assert "64-byte Spill" not in stage(source, "assembly", local_size=(16, 4, 1))


@pytest.mark.parametrize(("n", "width"), [(1000, 16), (4096, 8)])
def test_dense_rows_of_their_own_get_as_many_lanes_as_the_cache_can_serve(n, width):
    source = """kernel void k(global float *a, global float *x, global float *y, int n) {
        int row = get_global_id(0);
        float sum = 0;
        for (int j = 0; j < n; j++) sum += a[row * n + j] * x[j];
        y[row] = sum;
    }"""
    assert generate(source, global_size=(n, 1, 1), integers=((3, n),)).width == width


@pytest.mark.parametrize(("other", "is_tiled"), [("i ^ distance", True), ("i", False)])
def test_a_tile_loads_before_it_stores_next_to_those_loads(other, is_tiled):
    source = f"""kernel void k(global int *keys, int distance) {{
        int i = get_global_id(0), other = keys[{other}];
        if (!(i & distance)) keys[i] = min(keys[i] + 1, other * 3);
    }}"""
    assert ("interleaved" in generate(source, global_size=(2**16, 1, 1)).remarks) == is_tiled


@pytest.mark.parametrize("cpu", ["skylake-avx512", "haswell"])
def test_a_product_that_fills_the_registers_by_hand_gets_no_tile(cpu):
    source = (ROOT / "benchmarks/other_workloads/blocked_product.cl").read_text()
    code = generate(source, cpu, global_size=(160, 160, 1), integers=((3, 640), (4, 640)))
    assert code.free_tile == (code.width, 1, 1) and code.inner_dimension == 0


@pytest.mark.parametrize(
    ("step", "has_lanes"), [("y[i * n + j] = sum", True), ("y[i] = sum", False)]
)
def test_running_sums_get_lanes_since_llvm_cannot_vectorize_their_loop(step, has_lanes):
    source = f"""kernel void k(global const uchar *x, global uint *y, int n) {{
        uint i = get_global_id(0), sum = 0;
        for (int j = 0; j < n; j++) {{ sum += x[i * n + j] / 3; {step}; }}
    }}"""
    assert (generate(source, integers=((2, 1920),), disjoint=True).width > 1) == has_lanes


def test_interleaved_work_items_stay_in_scalar_registers():
    source = """kernel void k(global const uchar *text, constant uint *table, global uint *out) {
        uint i = get_global_id(0), sum = 0;
        for (int j = 0; j < 1024; j++) sum = table[(sum ^ text[i * 1024 + j]) & 255] ^ sum >> 8;
        out[i] = sum;
    }"""
    promises = {"width": 1, "global_size": (4096, 1, 1), "disjoint": True}
    assert "interleaved" in generate(source, "znver5", **promises).remarks
    assert "xmm" not in stage(source, "assembly", cpu="znver5", **promises)


@pytest.mark.parametrize(("type", "width"), [("uchar", 16), ("uint", 8)])
def test_narrow_elements_get_more_lanes(type, width):
    source = f"""kernel void k(global const {type} *in, global {type} *out) {{
        int i = get_global_id(0);
        out[i] = min(min(in[i], in[i + 1]), min(in[i + 1024], in[i + 1025]));
    }}"""
    assert generate(source, "haswell", global_size=(2**20, 1, 1), disjoint=True).width == width


def test_avx_code_for_amd_has_no_instruction_of_sse4a():
    source = """kernel void k(global const uchar *in, global const int *from, global uchar *out) {
        int i = get_global_id(0);
        vstore3(from[i] >= 0 ? vload3(from[i], in) : (uchar3)0, i, out);
    }"""
    assert "insertq" not in stage(source, "assembly", cpu="znver3", width=8, disjoint=True)


def test_avx2_sorts_an_array_of_float4_without_shuffles_across_halves():
    source = """kernel void k(global const float4 *in, global float *out) {
        int i = get_global_id(0);
        out[i] = dot(in[i], in[i]);
    }"""
    assert "vpermps" not in stage(source, "assembly", cpu="znver3", width=8, disjoint=True)


def test_simple_math_on_a_full_register_stays_whole_and_needs_no_lanes():
    source = """kernel void k(global float16 *x, global int *at) {
        int i = get_global_id(0);
        float16 v = x[at[i]], w = mad(v, floor(v), fabs(v));
        x[i] = fmin(sqrt(w), native_divide(round(v), fmax(w, 1.0f)));
    }"""
    assert "extractelement" not in stage(source, "prepare")
    assert generate(source).width == 1


@pytest.mark.parametrize(("rounds", "width"), [("rounds", 16), ("16", 1)])
def test_a_hash_of_unknown_length_outweighs_the_scattered_work_around_it(rounds, width):
    source = f"""kernel void k(global uint *table, int rounds) {{
        uint x = get_global_id(0), y = 1, z = 2;
        for (int i = 0; i < {rounds}; i++) {{ {"x += y ^ z; y = rotate(y, 7u) + x; z ^= y;" * 5} }}
        global uint *own = table + 4096 * get_global_id(0);
        for (int i = 0; i < 90; i++) own[(i * i + x) % 4096] += y;
    }}"""
    assert generate(source).width == width
