"""The passes that deal with ids and barriers."""

import numpy as np

from tests.compiler.support import count, item_function, native
from weftcl.compiler.analysis.lanes import Position, PrivateLayout
from weftcl.compiler.cpu.groups.bind_ids import bind_ids
from weftcl.compiler.cpu.groups.place_lanes import place_lanes
from weftcl.compiler.cpu.groups.split_regions import FINISHED, split_regions
from weftcl.compiler.ir.parse import parse
from weftcl.compiler.ir.types import I32
from weftcl.compiler.ir.values import Instruction
from weftcl.compiler.lower.normalize_loops import normalize_loops

BARRIER = "call void @__weft_barrier()"


def bound(query, declarations="", use=""):
    module = parse(f"""{declarations}
declare i32 @weft.{query}()
define i32 @f() {{
  %id = call i32 @weft.{query}()
  {use}
  ret i32 %id
}}
""")
    function = module.functions["f"]
    return function, module, bind_ids(function, module, I32)


def test_a_global_id_does_not_show_the_groups():
    function, _, inputs = bound("global_id.1")
    assert set(inputs.queries) == {("group_start", 1), ("local_id", 1)}
    assert not inputs.sees_groups and count(function, "call") == 0
    assert bound("local_id.1")[2].sees_groups


def test_local_variables_move_into_the_arena():
    variable = "@tile = internal addrspace(3) global [5 x i32] undef, align 4"
    _, module, inputs = bound(
        "global_id.0", variable, "store i32 0, ptr addrspace(3) @tile, align 4"
    )
    assert (module.globals, inputs.local_bytes, inputs.sees_groups) == ({}, 20, True)


def test_lanes_along_the_linear_id_recover_each_dimension():
    function, _, inputs = bound("local_id.1")
    position = Position.create(I32)
    place_lanes(function, inputs, position, None, (3, 2, 4))
    function.parameters = [position.column, position.lane]
    local_y = native(function)
    assert [local_y(8, lane) for lane in range(8)] == [n // 3 % 2 for n in range(8, 16)]


def split(body):
    function, position = item_function(body, ", i32 %n", "declare void @__weft_barrier()")
    normalize_loops(function)
    layout = PrivateLayout()
    return split_regions(function, position, 8, layout), layout.item_bytes


def test_values_across_a_barrier_are_recomputed_shared_or_saved():
    regions, item_bytes = split(f"""
  %p = getelementptr i32, ptr %out, i32 %id
  %shared = load i32, ptr %in, align 4
  %own = load i32, ptr %p, align 4
  {BARRIER}
  %sum = add i32 %shared, %own
  store i32 %sum, ptr %p, align 4
  ret void""")
    assert (len(regions.cells), item_bytes) == (1, 4)
    assert [region.successors for region in regions.regions] == [[1], [FINISHED]]


def sums_across_two_barriers(result):
    return split(f"""
  %p = getelementptr i32, ptr %out, i32 %id
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ %id, %entry ], [ %larger, %loop ]
  {BARRIER}
  %own = load i32, ptr %p, align 4
  %larger = add i32 %sum, %own
  {BARRIER}
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  store i32 {result}, ptr %p, align 4
  ret void""")


def test_a_sum_that_a_loop_carries_stays_in_one_slot():
    regions, item_bytes = sums_across_two_barriers("%larger")
    between = regions.regions[2].function.instructions()
    saved = [inst.operands[1] for inst in between if inst.op == "store"]
    assert item_bytes == 4
    assert sum(isinstance(address, Instruction) for address in saved) == 1  # the result


def test_a_sum_whose_old_value_is_still_needed_gets_two_slots():
    assert sums_across_two_barriers("%sum")[1] == 8


def test_a_barrier_in_a_loop_leads_back_to_its_own_region():
    regions, item_bytes = split(f"""
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  {BARRIER}
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void""")
    assert [region.successors for region in regions.regions] == [[1], [FINISHED, 1]]
    (counter,), again = regions.cells, regions.regions[1].function
    again.parameters = [counter.value, counter.address, regions.next_region]
    again.parameters += [v for i in again.instructions() if i.op == "icmp" for v in i.operands[1:]]
    cell, following = np.zeros(1, np.int32), np.zeros(1, np.int32)
    native(again)(4, cell, following, 9)
    assert (cell[0], following[0], item_bytes) == (5, 1, 0)
