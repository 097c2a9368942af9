"""The passes that reshape control flow keep its meaning."""

import numpy as np
import pytest

from tests.compiler.support import (
    analysed,
    count,
    function_of,
    item_function,
    lower,
    native,
    run_items,
    run_tiles,
)
from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.lanes import COLUMN, LANE, Tile
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.tune.peel_full_iterations import peel_full_iterations
from weftcl.compiler.cpu.vectorize.assume_interior import assume_interior
from weftcl.compiler.cpu.vectorize.mask_tail import mask_tail
from weftcl.compiler.cpu.vectorize.split_inductions import join_inductions, split_inductions
from weftcl.compiler.lower.normalize_loops import normalize_loops
from weftcl.compiler.lower.simplify import simplify

STORE = """
  %p = getelementptr i32, ptr %out, i32 %id
  store i32 %result, ptr %p, align 4
  ret void"""

TWO_EXITS = """
  br label %loop
loop:
  %v = phi i32 [ %id, %entry ], [ %next, %latch ]
  %steps = phi i32 [ 0, %entry ], [ %more, %latch ]
  %done = icmp ule i32 %v, 1
  br i1 %done, label %end, label %latch
latch:
  %odd = trunc i32 %v to i1
  %triple = mul i32 %v, 3
  %up = add i32 %triple, 1
  %down = lshr i32 %v, 1
  %next = select i1 %odd, i32 %up, i32 %down
  %more = add i32 %steps, 1
  %patient = icmp slt i32 %more, %n
  br i1 %patient, label %loop, label %gave_up
gave_up:
  %negated = sub i32 0, %next
  br label %end
end:
  %result = phi i32 [ %steps, %loop ], [ %negated, %gave_up ]"""

IRREDUCIBLE = """
  %odd = trunc i32 %id to i1
  br i1 %odd, label %a, label %b
a:
  %x = phi i32 [ %id, %entry ], [ %y2, %b ]
  %x2 = mul i32 %x, 3
  br label %b
b:
  %y = phi i32 [ %id, %entry ], [ %x2, %a ]
  %y2 = add i32 %y, 5
  %more = icmp slt i32 %y2, %n
  br i1 %more, label %a, label %end
end:
  %result = add i32 %y2, 0"""

GRID_STRIDE = """
  br label %loop
loop:
  %i = phi i32 [ %id, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %result, %loop ]
  %q = getelementptr i32, ptr %in, i32 %i
  %value = load i32, ptr %q, align 4
  %result = add i32 %sum, %value
  %next = add i32 %i, 32
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end
end:"""

DATA = np.arange(200, dtype=np.int32) ** 2


def make(body):
    return item_function(body + STORE, ", i32 %n")


def by_items(function, n):
    out = np.zeros(32, np.int32)
    run_items(function, 32, out, DATA, n)
    return out.tolist()


def by_tiles(function, position, n, tile=Tile(8)):  # noqa: B008 - a tuple
    out = np.zeros(32, np.int32)
    run_tiles(function, position, tile, 32, out, DATA, n)
    return out.tolist()


@pytest.mark.parametrize("body", [TWO_EXITS, IRREDUCIBLE], ids=["two exits", "irreducible"])
def test_normal_and_linearized_loops_compute_the_same(body):
    expected = by_items(make(body)[0], 20)
    function, _ = make(body)
    normalize_loops(function)
    assert by_items(function, 20) == expected
    assert by_tiles(*make(body), 20) == expected
    assert by_tiles(*make(body), 20, Tile(4, columns=2)) == expected


def test_linearize_keeps_a_uniform_branch_under_a_varying_one():
    function, position = item_function(
        """
  %mine = icmp slt i32 %id, 5
  br i1 %mine, label %outer, label %end
outer:
  %flag = icmp eq i32 %n, 1
  br i1 %flag, label %inner, label %end
inner:
  store i32 %id, ptr %out, align 4
  br label %end
end:
  ret void""",
        ", i32 %n",
    )
    lower(function, position)
    tests = [
        inst.operands[0] for inst in function.instructions() if inst.op == "br" and inst.operands
    ]
    assert [test.op for test in tests] == ["any", "icmp"]


def test_a_shared_load_is_skipped_when_no_lane_needs_it():
    function, position = item_function(
        """
  %never = icmp slt i32 %id, 0
  br i1 %never, label %side, label %end
side:
  %loaded = load i32, ptr %in, align 4
  br label %end
end:
  %result = phi i32 [ 7, %entry ], [ %loaded, %side ]"""
        + STORE
    )
    out = np.zeros(8, np.int32)
    run_tiles(function, position, Tile(8), 8, out, None)
    assert out.tolist() == [7] * 8


def test_split_inductions_gives_a_grid_stride_loop_a_stride():
    function, position = make(GRID_STRIDE)
    split_inductions(function, *analysed(function, position))
    addresses = Addresses(analysed(function, position)[1], position.lane)
    (load,) = (inst for inst in function.instructions() if inst.op == "load")
    assert addresses.stride(load) == 4
    assert by_items(function, 150) == [DATA[item:150:32].sum() for item in range(32)]


def test_join_inductions_brings_back_the_counter_that_was_split():
    function, position = make(GRID_STRIDE)
    (split,) = splits = split_inductions(function, *analysed(function, position))
    join_inductions(function, splits)
    assert {split.phi, split.sum} & {*function.instructions()} == {split.phi}
    assert by_items(function, 150) == [DATA[item:150:32].sum() for item in range(32)]


@pytest.mark.parametrize("n", [32, 96, 107, 150])
def test_full_iterations_run_without_masks(n):
    function, position = make(GRID_STRIDE)
    split_inductions(function, *analysed(function, position))
    graph, divergence = analysed(function, position)
    facts = graph, Addresses(divergence, position.lane), LANE | COLUMN
    assert not peel_full_iterations(function, *facts, Machine(512, 32, has_mask_registers=True))
    assert peel_full_iterations(function, *facts, Machine(256, 16))
    assert by_tiles(function, position, n) == [DATA[item:n:32].sum() for item in range(32)]
    assert sorted(inst.masked for inst in function.instructions() if inst.op == "load") == [
        False,
        True,
    ]


def test_mask_tail_switches_off_the_last_lanes():
    function, position = make("  %result = add i32 %id, 1")
    mask_tail(function, position.lane, function.parameters[-1])
    assert by_tiles(function, position, 5)[:8] == [1, 2, 3, 4, 5, 0, 0, 0]


def test_the_interior_has_no_guard_and_no_clamp():
    function, position = item_function(
        """
  %inside = icmp slt i32 %id, %n
  br i1 %inside, label %work, label %end
work:
  %left = add i32 %id, -1
  %result = call i32 @llvm.smax.i32(i32 %left, i32 0)
  store i32 %result, ptr %out, align 4
  br label %end
end:
  ret void""",
        ", i32 %n",
        "declare i32 @llvm.smax.i32(i32, i32) #0\nattributes #0 = { memory(none) }",
    )
    test = assume_interior(function, position, LANE | COLUMN)
    assert len(function.blocks) == 1
    assert count(function, "llvm.smax") == 0
    test.parameters = function.parameters
    leaves = test.blocks[0].instructions.pop(-2)
    test.blocks[0].terminator.operands = leaves.operands
    breaks_a_guess = native(test)
    assert [breaks_a_guess(item, 0, None, None, 3) & 1 for item in range(5)] == [1, 0, 0, 1, 1]


@pytest.mark.parametrize(("before", "is_guessed"), [("", True), ("store i8 0, ptr %out", False)])
def test_a_bound_in_memory_is_guessed_unless_it_may_have_been_written(before, is_guessed):
    function, position = item_function(f"""
  {before and before + ", align 1"}
  %n = load i32, ptr %in, align 4
  %inside = icmp slt i32 %id, %n
  br i1 %inside, label %work, label %end
work:
  store i32 %id, ptr %out, align 4
  br label %end
end:
  ret void""")
    test = assume_interior(function, position, LANE | COLUMN)
    assert (test is not None and count(test, "load") == 1) == is_guessed
    assert (len(function.blocks) == 1) == is_guessed


def test_a_test_on_data_is_not_guessed():
    function, position = make("""
  %q = getelementptr i32, ptr %in, i32 %id
  %value = load i32, ptr %q, align 4
  %big = icmp sgt i32 %value, %n
  %result = select i1 %big, i32 %id, i32 0""")
    assert assume_interior(function, position, LANE | COLUMN) is None


def test_simplify_follows_constant_branches():
    function = function_of("""
define i32 @f(i32 %x) {
entry:
  %unused = mul i32 %x, %x
  %c = and i1 true, false
  br i1 %c, label %side, label %end
side:
  br label %end
end:
  %r = phi i32 [ %x, %entry ], [ 0, %side ]
  ret i32 %r
}
""")
    simplify(function)
    assert [inst.op for inst in function.instructions()] == ["ret"]
    assert native(function)(9) == 9
