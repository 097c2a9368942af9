"""The sub-group extensions, at each size, in whole and short sub-groups, with idle lanes."""

import functools
import math

import numpy as np
import pyopencl as cl
import pytest

from tests.compiler.builtins import kit
from tests.support import build, launch, run_kernel

UFUNCS = {
    "add": np.add,
    "mul": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


def identity(operation, dtype):
    low, high = (
        (-np.inf, np.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    )
    values = {"mul": 1, "min": high, "max": low, "and": ~0}
    return np.array(values.get(operation, 0)).astype(dtype)


def require(device, size, *extensions):
    if missing := set(extensions) - set(device.extensions.split()):
        pytest.skip(f"the device lacks {missing}")
    return 32 if device.type & cl.device_type.GPU else size


def check(queue, size, type, local_size, expected, is_partial=True):
    """`expected` maps expressions to functions of a sub-group's values, active lanes, and a lane.

    Such a function gives None where the result is undefined.
    """
    stores = "".join(f"out[{n} * items + i] = {call};\n" for n, call in enumerate(expected))
    source = f"""{kit.PRELUDE}
        __attribute__((intel_reqd_sub_group_size({size})))
        kernel void k(global {type} *xs, global uchar *on, global {type} *out) {{
            size_t items = get_global_size(0) * get_global_size(1), i = get_global_linear_id();
            uint lane = get_sub_group_local_id();
            {type} x = xs[i];
            if (on[i]) {{ {stores} }}
        }}"""
    while math.prod(local_size) < size:  # On a GPU, where the size is always a warp's.
        local_size = (local_size[0] * 5, local_size[1])
    items, rng = math.prod(local_size), np.random.default_rng(size)
    choices = [-2, -1, 1, 1, 1, 1, 2] if type in kit.FLOATS else range(-8, 8)
    x = rng.choice(choices, (2, items)).astype(kit.TYPES[type])
    on = rng.random(x.shape) < (0.6 if is_partial else 1)
    out = np.zeros((len(expected), 2, items), x.dtype)
    whole = (local_size[0], 2 * local_size[1])
    run_kernel(queue, source, whole, local_size, x, on, out, options="-cl-std=CL3.1")
    for actual, (call, reference) in zip(out, expected.items(), strict=True):
        for group, item in zip(*np.nonzero(on), strict=True):
            mine = slice(item - item % size, item - item % size + size)
            value = reference(x[group, mine], np.flatnonzero(on[group, mine]).tolist(), item % size)
            if value is not None:
                assert actual[group, item] == np.array(value).astype(x.dtype), (call, group, item)


def combined(operation, keep):
    def reference(values, active, lane):
        chosen = values[[other for other in active if keep(other, lane)]]
        start = identity(operation, values.dtype)
        return functools.reduce(UFUNCS[operation], chosen, start)

    return reference


def moved(source):
    return lambda values, active, lane: values[source(lane)] if source(lane) in active else None


@pytest.mark.parametrize(
    ("size", "type", "local_size", "operations"),
    [
        (4, "double", (7, 3), "add min"),
        (8, "char", (8, 2), "mul max and"),
        (16, "float", (40, 1), "mul max"),
        (32, "ulong", (9, 5), "add xor"),
    ],
)
def test_non_uniform_and_clustered_arithmetic(queue, size, type, local_size, operations):
    size = require(queue.device, size, "cl_khr_subgroup_non_uniform_arithmetic")
    forms = {
        "non_uniform_reduce_{}(x)": lambda other, lane: True,
        "non_uniform_scan_inclusive_{}(x)": lambda other, lane: other <= lane,
        "non_uniform_scan_exclusive_{}(x)": lambda other, lane: other < lane,
        "clustered_reduce_{}(x, 2)": lambda other, lane: other // 2 == lane // 2,
    }
    expected = {
        "sub_group_" + form.format(operation): combined(operation, keep)
        for form, keep in forms.items()
        for operation in operations.split()
    }
    check(queue, size, type, local_size, expected)


@pytest.mark.parametrize(
    ("size", "type", "local_size"),
    [(4, "half", (6, 1)), (8, "long", (5, 5)), (16, "uchar", (16, 3)), (32, "float", (70, 1))],
)
def test_shuffles(queue, size, type, local_size):
    size = require(queue.device, size, "cl_khr_subgroup_shuffle", "cl_intel_subgroups")

    def in_two(offset):
        def reference(values, active, lane):
            row, source = divmod(lane + offset, size)
            return values[source].item() + row if source in active else None

        return reference

    pair = f"x, ({type})(x + 1)"
    expected = {
        f"sub_group_shuffle(x, lane * 3 % {size})": moved(lambda lane: lane * 3 % size),
        "sub_group_shuffle_xor(x, 3)": moved(lambda lane: lane ^ 3),
        "sub_group_shuffle_up(x, 2)": moved(lambda lane: lane - 2),
        "sub_group_shuffle_down(x, 1)": moved(lambda lane: lane + 1),
        "sub_group_rotate(x, -37)": moved(lambda lane: (lane - 37) % size),
        "sub_group_clustered_rotate(x, 1, 4)": moved(lambda lane: lane & -4 | (lane + 1) % 4),
        f"sub_group_non_uniform_broadcast(({type}3)(0, 0, x), 1).z": moved(lambda lane: 1),
        "sub_group_broadcast_first(x)": lambda values, active, lane: values[active[0]],
        "intel_sub_group_shuffle_xor(x, 1)": moved(lambda lane: lane ^ 1),
        f"intel_sub_group_shuffle_down({pair}, 3)": in_two(3),
        f"intel_sub_group_shuffle_up({pair}, 2)": in_two(size - 2),
    }
    check(queue, size, type, local_size, expected)


@pytest.mark.parametrize(("size", "local_size"), [(4, (3, 3)), (32, (50, 1))])
def test_ballots_and_votes(queue, size, local_size):
    size = require(queue.device, size, "cl_khr_subgroup_ballot")

    def positive(reference):
        return lambda values, active, lane: reference([n for n in active if values[n] > 0], lane)

    def bits(lanes):
        return sum(1 << lane for lane in lanes)

    votes = "sub_group_ballot(x > 0)"
    expected = {
        f"{votes}.x": positive(lambda yes, lane: bits(yes)),
        f"sub_group_inverse_ballot({votes})": positive(lambda yes, lane: lane in yes),
        f"sub_group_ballot_bit_extract({votes}, 2)": positive(lambda yes, lane: 2 in yes),
        f"sub_group_ballot_bit_count({votes})": positive(lambda yes, lane: len(yes)),
        f"sub_group_ballot_find_lsb({votes})": positive(lambda yes, _: min(yes, default=None)),
        f"sub_group_ballot_find_msb({votes})": positive(lambda yes, _: max(yes, default=None)),
        f"sub_group_ballot_inclusive_scan({votes})": positive(
            lambda yes, lane: sum(n <= lane for n in yes)
        ),
        f"sub_group_ballot_exclusive_scan({votes})": positive(
            lambda yes, lane: sum(n < lane for n in yes)
        ),
        "sub_group_non_uniform_any(x > 0)": positive(lambda yes, lane: bool(yes)),
        "sub_group_non_uniform_reduce_logical_xor(x > 0 ? 6 : 0)": positive(
            lambda yes, lane: len(yes) % 2
        ),
        "sub_group_non_uniform_all(x < 6)": lambda x, active, lane: all(x[active] < 6),
        "sub_group_non_uniform_all_equal(x / 7)": lambda x, active, lane: (
            len({int(each / 7) for each in x[active]}) == 1
        ),
        "sub_group_elect()": lambda x, active, lane: lane == active[0],
        "get_sub_group_le_mask().x": lambda x, active, lane: bits(range(lane + 1)),
        "get_sub_group_gt_mask().x": lambda x, active, lane: bits(range(lane + 1, size)),
        "get_sub_group_size()": lambda x, active, lane: len(x),
        "get_max_sub_group_size()": lambda x, active, lane: size,
    }
    check(queue, size, "int", local_size, expected)


def test_narrow_types_in_a_whole_sub_group(queue):
    size = require(queue.device, 8, "cl_khr_subgroup_extended_types", "cl_intel_subgroups_short")
    expected = {
        "sub_group_reduce_add(x)": combined("add", lambda other, lane: True),
        "sub_group_scan_exclusive_min(x)": combined("min", lambda other, lane: other < lane),
        "intel_sub_group_scan_inclusive_max(x)": combined("max", lambda other, lane: other <= lane),
        "sub_group_broadcast((short2)(0, x), 2).y": moved(lambda lane: 2),
    }
    check(queue, size, "short", (11, 1), expected, is_partial=False)


@pytest.mark.parametrize("attribute", ["", "reqd_work_group_size(32, 2, 2),"])
def test_block_reads_and_writes(queue, attribute):
    size = require(queue.device, 8, "cl_intel_subgroups")
    source = f"""
        __attribute__(({attribute} intel_reqd_sub_group_size({size})))
        kernel void k(global uint *x, read_only image2d_t image, global uint2 *seen,
                      global ushort *pixels) {{
            uint first = get_sub_group_id() * {size};
            seen[first + get_sub_group_local_id()] = intel_sub_group_block_read2(x + 2 * first);
            ushort2 two = intel_sub_group_block_read_us2(image, (int2)(2 * first, 1));
            intel_sub_group_block_write_us2(pixels + 2 * first, two);
        }}"""
    x, seen = np.arange(256, dtype=np.uint32), np.zeros((128, 2), np.uint32)
    rows, pixels = np.arange(3 * 128, dtype=np.uint16).reshape(3, 128), np.zeros(256, np.uint16)
    image = cl.image_from_array(queue.context, rows.view(np.uint32), 1)
    run_kernel(queue, source, (32, 2, 2), (32, 2, 2), x, image, seen, pixels)
    assert seen.tolist() == x.reshape(-1, 2, size).transpose(0, 2, 1).reshape(-1, 2).tolist()
    assert pixels.tolist() == rows[1:].reshape(2, -1, size).transpose(1, 0, 2).ravel().tolist()


def test_a_size_that_no_device_has_is_refused(context):
    source = "__attribute__((intel_reqd_sub_group_size(12))) kernel void k() {}"
    with pytest.raises(cl.RuntimeError, match="requires sub-groups of 12"):
        build(context, source)


def test_leaders_of_sub_groups_take_a_lock_in_turn(queue):
    source = """
        #pragma OPENCL EXTENSION cl_khr_subgroups : enable
        kernel void k(volatile global int *state) {
            int sum = sub_group_reduce_add(1);
            if (get_sub_group_local_id() == 0) {
                while (atomic_cmpxchg(state, 0, 1));
                mem_fence(CLK_GLOBAL_MEM_FENCE);
                state[1] += sum;
                mem_fence(CLK_GLOBAL_MEM_FENCE);
                atomic_xchg(state, 0);
            }
        }"""
    state = np.zeros(2, np.int32)
    launch(queue, build(queue.context, source, "-Werror").k, 4096, 64, state)
    assert state[1] == 4096
