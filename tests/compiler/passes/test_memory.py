"""Planning, widening and prefetching of accesses, and the layout of private memory."""

import numpy as np
import pytest

from tests.compiler.support import (
    at_end_of_page,
    count,
    item_function,
    lower,
    run_tiles,
    run_variant,
    stage,
    widened,
)
from tests.support import call_in_child
from weftcl.compiler.analysis.lanes import PrivateLayout, Tile
from weftcl.compiler.cpu.groups.place_private import place_private
from weftcl.compiler.ir.plans import Gather, Strided

INDICES = {
    "unit": ("add i32 %id, -3", lambda i: i - 3),
    "reverse": ("sub i32 20, %id", lambda i: 20 - i),
    "pairs": ("shl i32 %from, 1", lambda i: 2 * (i - 3)),
    "far": ("mul i32 %from, 19", lambda i: 19 * (i - 3)),
    "xor": ("xor i32 %from, 1", lambda i: (i - 3) ^ 1),
    "square": ("mul i32 %from, %from", lambda i: (i - 3) ** 2),
}


def guarded_copy(index, type="i32"):
    """Work-items 3 to 20 copy one element each."""
    return item_function(f"""
  %from = add i32 %id, -3
  %on = icmp ult i32 %from, 18
  br i1 %on, label %copy, label %end
copy:
  %i = {index}
  %wide = zext i32 %i to i64
  %q = getelementptr inbounds {type}, ptr %in, i64 %wide
  %value = load {type}, ptr %q, align 1
  %p = getelementptr inbounds {type}, ptr %out, i64 %wide
  store {type} %value, ptr %p, align 1
  br label %end
end:
  ret void""")


def plans(function):
    accesses = (inst for inst in function.instructions() if inst.op in ("load", "store"))
    return [inst.plan for inst in accesses]


@pytest.mark.parametrize(
    ("name", "plan"),
    [
        ("unit", Strided(4)),
        ("reverse", Strided(-4)),
        ("far", Strided(76)),
        ("xor", Gather(likely_stride=4)),
        ("square", Gather()),
    ],
)
def test_plans(name, plan):
    function, position = guarded_copy(INDICES[name][0])
    lower(function, position)
    assert plans(function) == [plan, plan]


def copy_between_guard_pages(cpu):
    for index, place in INDICES.values():
        for type, dtype in (("i8", np.int8), ("i32", np.int32)):
            touched = [place(item) for item in range(3, 21)]
            data = at_end_of_page(np.arange(1, max(touched) + 2).astype(dtype))
            out, expected = at_end_of_page(np.zeros_like(data)), np.zeros_like(data)
            expected[touched] = data[touched]
            run_tiles(*guarded_copy(index, type), Tile(8), 32, out, data, cpu=cpu)
            np.testing.assert_array_equal(out, expected, index)


@pytest.mark.parametrize("cpu", ["skylake-avx512", "haswell", "x86-64"])
def test_lanes_that_are_off_touch_no_memory(cpu):
    call_in_child(copy_between_guard_pages, cpu)


SHORT_PRODUCTS = """
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    out[i] = 5 * (short)(i < n ? in[i] : 2);
}"""


def multiply_at_end_of_page():
    data, out = at_end_of_page(np.arange(19, dtype=np.int32)), np.zeros(32, np.int32)
    run_variant(SHORT_PRODUCTS, (32,), (32,), out, data, 19, width=16)
    np.testing.assert_array_equal(out, 5 * np.append(data, [2] * 13))


def test_a_masked_load_is_not_folded_into_an_instruction_that_reads_every_lane():
    call_in_child(multiply_at_end_of_page)


FIELDS = """
  %x = getelementptr [3 x i32], ptr %in, i32 %id
  %z = getelementptr i8, ptr %x, i32 8
  %c = load i32, ptr %z, align 4
  {between}
  %a = load i32, ptr %x, align 4
  %first = getelementptr [2 x i32], ptr %out, i32 %id
  %second = getelementptr i8, ptr %first, i32 4
  store i32 %a, ptr %second, align 4
  store i32 %c, ptr %first, align 4
  ret void"""


def test_fields_of_one_element_move_together():
    function, position = item_function(FIELDS.format(between=""))
    data, out = np.arange(24, dtype=np.int32).reshape(8, 3), np.zeros((8, 2), np.int32)
    run_tiles(function, position, Tile(8), 8, out, data)
    assert plans(function) == [Strided(12, (0, 8)), Strided(8, (0, 4))]
    np.testing.assert_array_equal(out, data[:, [2, 0]])


def test_a_load_is_not_moved_past_a_store():
    function, position = item_function(FIELDS.format(between="store i32 -1, ptr %x, align 4"))
    out = np.zeros((8, 2), np.int32)
    run_tiles(function, position, Tile(8), 8, out, np.arange(24, dtype=np.int32))
    assert (out[:, 1] == -1).all()


def test_a_tile_loads_once_what_its_vectors_share():
    function, position = item_function("""
  %shared = load i32, ptr %in, align 4
  %p = getelementptr i32, ptr %out, i32 %id
  store i32 %shared, ptr %p, align 4
  ret void""")
    lower(function, position, Tile(8, columns=4))
    wide = widened(function, position, Tile(8, columns=4))
    assert (count(wide, "load"), count(wide, "store")) == (1, 4)


@pytest.mark.parametrize(("address", "atomics"), [("0", 1), ("%parity", 2)])
def test_each_lane_gets_its_own_turn_at_an_atomic(address, atomics):
    function, position = item_function(f"""
  %parity = and i32 %id, 1
  %q = getelementptr i32, ptr %in, i32 {address}
  %old = atomicrmw add ptr %q, i32 %id monotonic, align 4
  %p = getelementptr i32, ptr %out, i32 %id
  store i32 %old, ptr %p, align 4
  ret void""")
    out, sums = np.zeros(16, np.int32), np.zeros(2, np.int32)
    run_tiles(function, position, Tile(8), 16, out, sums)
    assert out.tolist() == [sum(range(item % atomics, item, atomics)) for item in range(16)]


PRIVATE = """
  %array = alloca [4 x i32], align 4
  %slot = getelementptr i32, ptr %array, i32 %n
  store i32 %id, ptr %slot, align 4
  %second = getelementptr i8, ptr %slot, i32 1
  store i8 1, ptr %second, align 1
  {escape}
  %result = load i32, ptr %slot, align 4
  %p = getelementptr i32, ptr %out, i32 %id
  store i32 %result, ptr %p, align 4
  ret void"""


@pytest.mark.parametrize(
    ("escape", "stride"), [("", 4), ("store ptr %array, ptr %in, align 8", 16)]
)
def test_private_words_of_lanes_lie_side_by_side_unless_the_address_escapes(escape, stride):
    function, position = item_function(PRIVATE.format(escape=escape), ", i32 %n")
    layout = PrivateLayout()
    place_private(function, position, 8, layout, {})
    function.parameters.append(position.memory)
    out, memory = np.zeros(8, np.int32), np.zeros(8 * layout.item_bytes, np.uint8)
    run_tiles(function, position, Tile(8), 8, out, np.zeros(1, np.int64), 2, memory)
    assert out.tolist() == list(range(256, 264))
    assert plans(function)[0] == Strided(stride)


@pytest.mark.parametrize(
    ("cpu", "step", "is_prefetched"),
    [("haswell", 256, False), ("haswell", 4096, True), ("skylake-avx512", 256, True)],
)
def test_only_long_steps_are_prefetched(cpu, step, is_prefetched):
    source = f"""kernel void k(global int *out, int n) {{
        for (int i = 0; i < n; i++) out[i * {step} + get_global_id(0)] += i;
    }}"""
    assert ("prefetch" in stage(source, "widen", cpu=cpu, global_size=(64, 1, 1))) == is_prefetched


def test_a_masked_load_stays_before_a_store_to_its_address():
    function, position = item_function("""
  %on = icmp slt i32 %id, 5
  br i1 %on, label %swap, label %end
swap:
  %q = getelementptr i32, ptr %in, i32 %id
  %old = load i32, ptr %q, align 4
  store i32 -1, ptr %q, align 4
  br label %end
end:
  %result = phi i32 [ %id, %entry ], [ %old, %swap ]
  %p = getelementptr i32, ptr %out, i32 %id
  store i32 %result, ptr %p, align 4
  ret void""")
    out = np.zeros(8, np.int32)
    run_tiles(function, position, Tile(8), 8, out, np.full(8, 9, np.int32))
    assert out.tolist() == [9, 9, 9, 9, 9, 5, 6, 7]
