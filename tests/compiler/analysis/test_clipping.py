from tests.compiler.support import item_function
from weftcl.compiler.analysis.clipping import Bound, find_bounds

GUARDED = """
  %c = icmp {test}
  br i1 %c, label %work, label %end
work:
  store i32 %id, ptr %out, align 4
  br label %end
end:
  {after}
  ret void"""


def bounds(test, after="store i32 %n, ptr %in, align 4"):
    function, position = item_function(GUARDED.format(test=test, after=after), ", i32 %n")
    return find_bounds(function, position), function.parameters[-1]


def test_work_below_a_bound():
    found, n = bounds("ult i32 %id, %n")
    assert found == [Bound(n, inclusive=False, signed=False)]
    found, n = bounds("sge i32 %n, %id")
    assert found == [Bound(n, inclusive=True, signed=True)]


def test_work_above_a_bound_is_not_clipped():
    assert bounds("uge i32 %id, %n")[0] is None


def test_work_of_every_item_is_not_clipped():
    assert bounds("ult i32 %id, %n", after="store i32 %id, ptr %in, align 4")[0] is None
