from tests.compiler.support import item_function
from weftcl.compiler.analysis.cached import Analyses
from weftcl.compiler.analysis.clipping import find_busy_items
from weftcl.compiler.analysis.lanes import COLUMN

GUARDED = """
  %moved = add i32 %id, %n
  %c = icmp {test}
  br i1 %c, label %work, label %idle
work:
  store i32 %id, ptr %out, align 4
  br label %end
idle:
  {otherwise}
  br label %end
end:
  {after}
  ret void"""


def predicates(test, otherwise="", after="", is_group_state=False, offsets=True):
    """Of the guards along the lanes, or None if no work-item is known to be idle."""
    body = GUARDED.format(test=test, otherwise=otherwise, after=after)
    function, position = item_function(body, ", i32 %n")
    facts = Analyses(function, position.sources)
    state = [function.parameters[3]] if is_group_state else []
    busy = find_busy_items(facts.graph, facts.divergence(), position, state, offsets).get(COLUMN)
    return busy and sorted([guard.predicate for guard in guards] for guards in busy)


def test_work_behind_a_guard():
    assert predicates("ult i32 %id, %n") == [["ult"]]
    assert predicates("sge i32 %n, %id") == [["sle"]]
    assert predicates("ugt i32 %moved, 7") == [["ugt"]]


def test_guards_with_offsets_can_be_left_out():
    assert predicates("ugt i32 %moved, 7", offsets=False) is None


def test_a_uniform_store_in_the_else_keeps_its_work_items_busy():
    found = predicates("ult i32 %id, %n", otherwise="store i32 1, ptr %in, align 4")
    assert found == [["uge"], ["ult"]]


def test_only_the_groups_own_state_may_be_stored_without_a_guard():
    store = "store i32 %n, ptr %in, align 4"
    assert predicates("ult i32 %id, %n", after=store) is None
    assert predicates("ult i32 %id, %n", after=store, is_group_state=True) == [["ult"]]
