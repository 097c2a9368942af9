"""Functions that are too many or too large to inline: they run a whole vector, under a mask."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import generate, run_variant, stage

ROUNDS = 30
STIR = "v = v * 5 + 1; v ^= v >> 7;" * ROUNDS


def stirred(v):
    for _ in range(ROUNDS):
        v = v * np.uint32(5) + np.uint32(1)
        v ^= v >> 7
    return v


def tower(levels):
    """Each level calls the one below twice."""
    functions = "".join(
        f"uint f{n}(uint v) {{ return f{n - 1}(f{n - 1}(v) + get_global_id(0)); }}"
        for n in range(1, levels + 1)
    )
    return f"""uint f0(uint v) {{ {STIR} return v; }} {functions}
    kernel void k(global uint *x) {{ x[get_global_id(0)] = f{levels}(x[get_global_id(0)]); }}"""


def test_code_grows_with_the_source_and_not_with_the_call_tree():
    assert len(generate(tower(24)).image) < 4 * len(generate(tower(6)).image)


def test_the_remarks_do_not_take_a_wide_call_for_turns():
    assert "take turns" not in generate(tower(6), width=8).remarks


def test_what_fits_the_budget_is_inlined():
    assert ".wide." not in stage(tower(2), "widen") and ".wide." in stage(tower(6), "widen")


def test_what_fits_the_budget_once_it_is_simplified_is_inlined():
    rounds = "".join(f"if (rounds > {n}) v = v * 5 + (v >> 7);" for n in range(200))
    source = f"""uint stir(uint v) {{ int rounds = 8; {rounds} return v; }}
    kernel void k(global uint *x) {{ x += get_global_id(0); *x = stir(stir(stir(stir(*x)))); }}"""
    assert "stir.own" not in stage(source, "prepare")
    assert "stir.own" in stage(source.replace("rounds = 8", "rounds = 200"), "prepare")


def test_a_vast_call_tree_that_is_dead_is_not_inlined_either():
    source = tower(40).replace("global uint *x) {", "global uint *x, int n) { if (n)")
    assert ".own" not in stage(source, "prepare", integers=((1, 0),))


@pytest.mark.parametrize("width", [1, 8, 16])
def test_a_function_asks_for_its_ids(width):
    ids = np.arange(37, dtype=np.uint32)

    def level(n, v):
        return level(n - 1, level(n - 1, v) + ids) if n else stirred(v)

    x = ids * 3
    expected = level(6, x)
    assert run_variant(tower(6), (37,), (37,), x, width=width).width == width
    assert_array_equal(x, expected)


ARGUMENTS = f"""typedef struct {{ uint a, b[3]; }} Record;
uint2 step(uint2 pair, Record copy, uint *count, global uint *log, local uint *shared, int n) {{
    uint v = pair.x + copy.b[pair.y % 3], own[4] = {{1, 2, 3, 4}};
    {STIR}
    copy.b[0] = copy.b[1] = copy.b[2] = 0;
    for (int j = 0; j < v % 3; j++) own[(v + j) % 4] += n;
    *count += 1;
    log[get_global_id(0)] += own[1] + shared[1];
    return (uint2)(v, pair.y + 1);
}}
#define FOUR(call) call call call call
kernel void k(global uint *out, global uint *log, int n) {{
    local uint shared[2];
    uint i = get_global_id(0), count = 0;
    uint2 pair = (uint2)(i, 0);
    Record record = {{0, {{i, 2 * i, 7}}}};
    shared[1] = 100;
    barrier(CLK_LOCAL_MEM_FENCE);
    FOUR(FOUR(if (pair.x % 4) pair = step(pair, record, &count, log, shared, n); else pair.x++;))
    out[i] = pair.x + count;
}}"""


@pytest.mark.parametrize("width", [1, 8])
def test_every_kind_of_argument_under_a_mask(width):
    out, log = np.zeros((2, 21), np.uint32)
    run_variant(ARGUMENTS, (21,), (21,), out, log, 9, width=width, effort="least")
    for i in range(21):
        x, turns, logged = np.uint32([i]), 0, 0
        for _ in range(16):
            if x[0] % 4:
                x = stirred(x + np.uint32((i, 2 * i, 7)[turns % 3]))
                hits = sum((int(x[0]) + j) % 4 == 1 for j in range(x[0] % 3))
                turns, logged = turns + 1, logged + 102 + 9 * hits
            else:
                x += 1
        assert (out[i], log[i]) == ((x + turns)[0], logged)
    assert "step.own" in stage(ARGUMENTS, "widen", width=width, effort="least")


def test_a_function_with_a_large_array_is_inlined_to_spare_the_stack():
    source = tower(6).replace(
        "{ v =", "{ uint big[100000]; big[v % 100000] = v; v = big[v % 7]; v =", 1
    )
    assert ".own" not in stage(source.replace("f6(x", "f3(x"), "prepare", effort="least")


def test_a_function_that_never_returns_compiles():
    source = tower(6).replace("return v; }", "for (volatile uint spin = v;;) spin++; }", 1)
    assert generate(source, width=8).width == 8


@pytest.mark.parametrize("call", ["sin(x[i]) * cos(x[i])", "sincos(x[i], &x[i + 9])"])
def test_first_code_has_one_copy_of_the_math_for_a_wide_vector_type(call):
    source = f"kernel void k(global float8 *x) {{ int i = get_global_id(0); x[i] = {call}; }}"
    prepared = stage(source, "prepare")
    assert [prepared.count(f"@__weft_math_{name}_float(") for name in ("sin", "cos")] == [8, 8]
