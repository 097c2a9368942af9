"""Large outputs are written past the caches."""

import numpy as np
import pytest

from tests.compiler.support import at_end_of_page, run_variant, stage

SCALE = """kernel void k(global TYPE *out, global const TYPE *in, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = in[i] * 3;
}"""
LARGE = (2**24, 1, 1)


def is_streamed(source, cpu="skylake-avx512", size=LARGE, disjoint=True, **promises):
    code = stage(source, "assembly", cpu=cpu, global_size=size, disjoint=disjoint, **promises)
    assert ("movnt" in code) == ("sfence" in code)
    return "movnt" in code


@pytest.mark.parametrize("cpu", ["skylake-avx512", "haswell"])
@pytest.mark.parametrize("type", ["float", "double", "float4"])
def test_a_large_output_is_streamed(cpu, type):
    assert is_streamed(SCALE.replace("TYPE", type), cpu)


def test_a_small_output_is_not():
    assert not is_streamed(SCALE.replace("TYPE", "float"), size=(2**16, 1, 1))


def test_an_output_that_may_be_the_input_is_not():
    assert not is_streamed(SCALE.replace("TYPE", "float"), disjoint=False)


@pytest.mark.parametrize(
    "body",
    [
        "out[i] += 1;",
        "for (int j = 0; j < in[0]; j++) out[i + j * in[1]] = j;",
        "out[i] = 1; atomic_inc(in);",
        "out[i] = 1; mem_fence(CLK_GLOBAL_MEM_FENCE); in[i] = 1;",
        "out[i] = 1; ((volatile global int *)in)[i] = 1;",
    ],
)
def test_stores_that_are_read_or_ordered_are_not(body):
    head = "kernel void k(global int *out, global int *in) { int i = get_global_id(0);"
    assert not is_streamed(f"{head} {body} }}")


@pytest.mark.parametrize(("cpu", "is_whole"), [("skylake-avx512", True), ("haswell", False)])
def test_short_rows_are_streamed_only_in_whole_lines(cpu, is_whole):
    source = """kernel void k(global float *out) {
        out[get_global_id(1) * 4096 + get_global_id(0)] = get_local_id(0);
    }"""
    assert is_streamed(source, cpu, (4096, 4096, 1), local_size=(16, 16, 1)) == is_whole


@pytest.mark.parametrize(
    ("type", "element", "fields"),
    [("short", "i2", 1), ("int", "i4", 1), ("long", "i8", 1), ("int2", "i4", 2), ("int4", "i4", 4)],
)
@pytest.mark.parametrize("count", [1024, 1020, 1001])
def test_outputs_are_right_at_any_alignment(type, element, fields, count):
    """The launch block of `run_variant` says that the caches hold nothing."""
    given = np.arange(count * fields, dtype=element)
    out = at_end_of_page(np.zeros_like(given))
    source = SCALE.replace("TYPE", type).replace("* 3", f"* ({type})3")
    run_variant(source, (1024,), (256,), out, at_end_of_page(given), count, disjoint=True)
    np.testing.assert_array_equal(out, given * 3)


@pytest.mark.parametrize(("row", "is_aligned"), [(4000, True), (4004, False)])
def test_rows_that_cannot_be_aligned_are_not_streamed(row, is_aligned):
    source = f"""kernel void k(global float *out) {{
        out[get_global_id(1) * {row} + get_global_id(0)] = 1;
    }}"""
    assert is_streamed(source, size=(row, row, 1)) == is_aligned
