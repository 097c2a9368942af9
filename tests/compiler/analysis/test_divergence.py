from tests.compiler.support import analysed, item_function
from weftcl.compiler.analysis.lanes import LANE


def stored_value_varies(body):
    function, position = item_function(body, ", i32 %n")
    _, divergence = analysed(function, position)
    stores = [inst for inst in function.instructions() if inst.op == "store"]
    return [bool(divergence[store.operands[0]] & LANE) for store in stores]


DIAMOND = """
  %c = icmp slt i32 {left}, 3
  br i1 %c, label %side, label %join
side:
  store i32 %n, ptr %out, align 4
  br label %join
join:
  %v = phi i32 [ 1, %entry ], [ 2, %side ]
  store i32 %v, ptr %out, align 4
  ret void"""


def test_constants_vary_where_a_varying_branch_joins():
    assert stored_value_varies(DIAMOND.format(left="%id")) == [False, True]
    assert stored_value_varies(DIAMOND.format(left="%n")) == [False, False]


def test_a_counter_is_uniform_inside_a_varying_loop_and_varies_outside():
    assert stored_value_varies("""
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  store i32 %next, ptr %out, align 4
  %more = icmp slt i32 %next, %id
  br i1 %more, label %loop, label %end
end:
  store i32 %next, ptr %out, align 4
  ret void""") == [False, True]


def test_a_uniform_break_under_a_varying_branch_diverges():
    assert stored_value_varies("""
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %mine = icmp eq i32 %i, %id
  br i1 %mine, label %test, label %latch
test:
  %stop = icmp sgt i32 %n, 0
  br i1 %stop, label %end, label %latch
latch:
  %next = add i32 %i, 1
  br label %loop
end:
  store i32 %i, ptr %out, align 4
  ret void""") == [True]


def test_an_atomic_varies_and_a_load_from_one_address_does_not():
    assert stored_value_varies("""
  %loaded = load i32, ptr %in, align 4
  %ticket = atomicrmw add ptr %in, i32 1 monotonic, align 4
  store i32 %loaded, ptr %out, align 4
  store i32 %ticket, ptr %out, align 4
  ret void""") == [False, True]
