"""Which arithmetic is known not to overflow."""

import pytest

from tests.compiler.support import function_of
from weftcl.compiler.analysis.ranges import Range
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.lower.restore_no_wrap import restore_no_wrap

LOOP = """declare i32 @id()
define void @f(ptr %out, i32 %n) {{
entry:
  %id = call i32 @id()
  br label %loop
loop:
  %k = phi i32 [{start}, %entry], [%next, %loop]
  %row = shl i32 %k, 20
  %index = add i32 %row, %id
  store i32 %index, ptr %out
  %next = add i32 %k, {stride}
  %goes_on = icmp {test}
  br i1 %goes_on, label %loop, label %end
end:
  ret void
}}"""


@pytest.mark.parametrize(
    ("start", "stride", "test", "last_id", "is_marked"),
    [
        (0, 1, "slt i32 %next, 2048", 2**20 - 1, True),
        (0, 1, "slt i32 %next, 2048", 2**20, False),
        (0, 1, "slt i32 %next, 2049", 0, False),
        (0, 4, "ult i32 %k, 2044", 0, True),
        (0, 4, "ult i32 %k, 2045", 0, False),
        (2048, 1, "slt i32 %next, 8", 0, False),
        (0, -1, "slt i32 %next, 8", 0, False),
        (0, 1, "ult i32 %next, -1", 0, False),
        (1, 2**31 - 1, "slt i32 %next, 8", 0, False),
        (0, 1, "slt i32 %next, %n", 0, False),
        (0, "%n", "slt i32 %next, 8", 0, False),
        ("%n", 1, "slt i32 %next, 8", 0, False),
    ],
)
def test_an_index_is_marked_only_if_no_iteration_overflows(start, stride, test, last_id, is_marked):
    function = function_of(LOOP.format(start=start, stride=stride, test=test))
    restore_no_wrap(function, Graph(function), {"id": Range(0, last_id)})
    _, row, index, *_ = function.blocks[1].instructions
    assert ("nsw" in row.flags and "nsw" in index.flags) == is_marked
