"""Work-item functions, and the collectives of work-groups and sub-groups."""

import math

import numpy as np
import pyopencl as cl
import pytest

from tests.compiler.builtins import kit
from tests.support import build, launch, run_kernel


def test_work_item_functions_in_any_dimension(queue):
    source = """
        kernel void ask(global ulong *out) {
            out += get_global_linear_id() * 34;
            for (uint d = 0; d < get_work_dim() + 2; d++, out += 8)
                vstore8((ulong8)(get_global_id(d), get_local_id(d), get_group_id(d),
                                 get_global_offset(d), get_global_size(d), get_local_size(d),
                                 get_enqueued_local_size(d), get_num_groups(d)), 0, out);
            out[0] = get_local_linear_id();
            out[1] = get_work_dim();
        }"""
    out = np.zeros((4, 15, 34), np.uint64)
    run_kernel(queue, source, (15, 4), (5, 2), out, offset=(7, 3), options=kit.C3)
    beyond = [0, 0, 0, 0, 1, 1, 1, 1]
    for y, x in np.ndindex(4, 15):
        across = [x + 7, x % 5, x // 5, 7, 15, 5, 5, 3]
        down = [y + 3, y % 2, y // 2, 3, 4, 2, 2, 2]
        assert out[y, x].tolist() == [*across, *down, *beyond, *beyond, y % 2 * 5 + x % 5, 2]


def collectives(values):
    """What each collective gives to the members of a group that holds `values`."""
    floating = values.dtype.kind == "f"
    low = -np.inf if floating else np.iinfo(values.dtype).min
    high = np.inf if floating else np.iinfo(values.dtype).max
    results = {}
    for name, ufunc, identity in [
        ("add", np.add, 0),
        ("min", np.minimum, high),
        ("max", np.maximum, low),
    ]:
        scan = ufunc.accumulate(values, dtype=values.dtype)
        results[f"reduce_{name}(x)"] = scan[-1]
        results[f"scan_inclusive_{name}(x)"] = scan
        results[f"scan_exclusive_{name}(x)"] = np.insert(scan[:-1], 0, identity)
    results["broadcast(x, 1)"] = values[1]
    results["any(x > 6)"] = (values > 6).any()
    results["all(x < 7)"] = (values < 7).all()
    return {call: np.full(len(values), result, values.dtype) for call, result in results.items()}


def sub_group_size(kernel, device, local_size):
    query = cl.kernel_sub_group_info.MAX_SUB_GROUP_SIZE_FOR_NDRANGE
    return kernel.get_sub_group_info(device, query, local_size)


@pytest.mark.parametrize(
    ("group", "type"),
    [
        ("work_group", "int"),
        ("work_group", "double"),
        ("sub_group", "float"),
        ("sub_group", "ulong"),
        ("sub_group", "half"),
    ],
)
def test_collectives(queue, group, type):
    calls = list(collectives(np.zeros(2, kit.TYPES[type])))
    stores = "".join(f"out[{n} * items + i] = {group}_{call};" for n, call in enumerate(calls))
    source = f"""{kit.PRELUDE}
        kernel void combine(global {type} *xs, global {type} *out) {{
            size_t items = get_global_size(0) * get_global_size(1), i = get_global_linear_id();
            {type} x = xs[i];
            {stores}
        }}"""
    kernel = build(queue.context, source, kit.C3).combine
    for local_size in [(2, 1), (64, 1), (7, 5)]:
        items = math.prod(local_size)
        # Whole numbers, so that the order of floating additions does not matter.
        x = np.random.default_rng(items).integers(-8, 8, (3, items)).astype(kit.TYPES[type])
        out = np.zeros((len(calls), x.size), x.dtype)
        launch(queue, kernel, (local_size[0], 3 * local_size[1]), local_size, x, out)
        size = items if group == "work_group" else sub_group_size(kernel, queue.device, local_size)
        parts = [collectives(row[at : at + size]) for row in x for at in range(0, items, size)]
        for call, actual in zip(calls, out, strict=True):
            kit.assert_same(actual, np.concatenate([part[call] for part in parts]), call)


def test_broadcast_from_a_position_in_three_dimensions(queue):
    source = """
        kernel void tell(global int *out) {
            int i = get_global_linear_id();
            out[i] = work_group_broadcast(i, 2, 1, 3);
        }"""
    out = np.zeros((2, 4 * 2 * 3), np.int32)
    run_kernel(queue, source, (3, 2, 8), (3, 2, 4), out, options=kit.C3)
    assert out.tolist() == [[23] * 24, [47] * 24]


def test_sub_group_queries_agree_with_the_host(queue):
    source = """
        kernel void ask(global uint *out) {
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            out += 6 * get_local_linear_id();
            vstore3((uint3)(get_sub_group_id(), get_sub_group_local_id(),
                            get_sub_group_size()), 0, out);
            vstore3((uint3)(get_max_sub_group_size(), get_num_sub_groups(),
                            get_enqueued_num_sub_groups()), 1, out);
        }"""
    kernel = build(queue.context, source, kit.C3).ask
    for local_size in [(3,), (64,), (5, 3, 3)]:
        items, size = math.prod(local_size), sub_group_size(kernel, queue.device, local_size)
        out = np.zeros((items, 6), np.uint32)
        launch(queue, kernel, local_size, local_size, out)
        count = -(-items // size)
        assert out.tolist() == [
            [i // size, i % size, min(size, items - i // size * size), size, count, count]
            for i in range(items)
        ]
