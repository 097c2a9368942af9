"""Guards on ids let the loops pass work-items over. None that has an effect may be among them."""

import itertools

import numpy as np
import pytest

from tests.support import build, launch, run_kernel

COMPARISONS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
}


@pytest.mark.parametrize("type", ["int", "uint", "long"])
@pytest.mark.parametrize("comparison", COMPARISONS)
def test_guards_on_columns_and_rows_that_may_wrap(queue, comparison, type):
    source = f"""kernel void k(global int *out, {type} shift, {type} limit) {{
        {type} x = get_global_id(0), y = get_global_id(1);
        if (x + shift {comparison} limit && y - 3 {comparison} limit - shift) out[y * 70 + x] = 1;
    }}"""
    kernel, number = (
        build(queue.context, source).k,
        np.dtype({"int": "i4", "uint": "u4"}.get(type, "i8")),
    )
    y, x = np.indices((40, 70)).astype(number)
    most = np.iinfo(number).max
    for shift, distance in itertools.product([0, -9, most - 20], [-5, 0, 17, 33, 200]):
        shift, limit = (
            np.array([n % 2**64], np.uint64).astype(number) for n in (shift, shift + distance)
        )
        out = np.zeros((40, 70), np.int32)
        launch(queue, kernel, (70, 40), None, out, shift[0], limit[0])
        holds = COMPARISONS[comparison]
        np.testing.assert_array_equal(out, holds(x + shift, limit) & holds(y - 3, limit - shift))


@pytest.mark.parametrize(
    "effect", ["*flag = 1", "atomic_or(flag, 1)", "if (n > 3) *flag = 1", "*flag = out[200] + 1"]
)
def test_work_items_past_a_guard_keep_their_uniform_effects(queue, effect):
    source = f"""kernel void k(global int *out, global int *flag, int n) {{
        int l = get_local_id(0);
        if (l < n) out[l] = l; else {{ {effect}; }}
    }}"""
    flag = np.zeros(1, np.int32)
    run_kernel(queue, source, 128, 128, np.zeros(256, np.int32), flag, np.int32(32))
    assert flag[0] == 1


@pytest.mark.parametrize("setter", [0, 5, 77])
def test_a_variable_that_one_work_item_sets_survives_a_barrier(queue, setter):
    source = """kernel void k(global int *data, int setter) {
        int kept;
        if (get_local_id(0) == setter) kept = data[0] * 3;
        barrier(CLK_GLOBAL_MEM_FENCE);
        data[0] = 0;
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_local_id(0) == setter) data[1] = kept;
    }"""
    data = np.int32([7, 0])
    run_kernel(queue, source, 128, 128, data, np.int32(setter))
    assert data.tolist() == [0, 21]
