"""Statements at which a whole work-group or sub-group meets, and the order in which items run."""

import itertools
import operator

from tests.fuzz.language.datatypes import UINT, Undefined
from tests.fuzz.language.expressions import Expression, Variable, node
from tests.fuzz.language.statements import Statement, run_block

_COMBINE = {"add": operator.add, "min": min, "max": max}


@node
class SubGroupId(Expression):
    query: str
    type = UINT

    def __str__(self):
        return f"get_{self.query}()"

    def evaluate(self, item):
        return item.ids[self.query]


class Meeting(Statement):
    """Has a `team`, which is "work_group" or "sub_group", and a `meet(items)`."""

    def run(self, item):
        yield self


@node
class Barrier(Meeting):
    fence: str
    team = "work_group"

    def lines(self):
        return [f"barrier({self.fence});"]

    def meet(self, items):
        for item in items:
            item.phase += 1


@node
class Collective(Meeting):
    """`op` is `any`, `all`, or the end of a name such as `sub_group_scan_inclusive_add`."""

    target: Variable
    team: str
    op: str
    value: Expression

    def lines(self):
        truth = " != 0" * (self.op in ("any", "all"))
        return [f"{self.target} = {self.team}_{self.op}({self.value}){truth};"]

    def meet(self, items):
        results = self._results([self.value.evaluate(item) for item in items])
        for item, result in zip(items, results, strict=True):
            self.target.store(item, self.target.type.convert(result))

    def _results(self, values):
        if self.op in ("any", "all"):
            return [int(any(values) if self.op == "any" else all(values))] * len(values)
        kind, _, name = self.op.rpartition("_")
        running = list(itertools.accumulate(values, _COMBINE[name]))
        if kind == "scan_exclusive":
            type_ = self.value.type
            return [{"add": 0, "min": type_.highest, "max": type_.lowest}[name], *running[:-1]]
        return running[-1:] * len(values) if kind == "reduce" else running


@node
class Broadcast(Meeting):
    """Only the work-item at `index` needs to have a value."""

    target: Variable
    team: str
    source: Variable
    index: Expression

    def lines(self):
        return [f"{self.target} = {self.team}_broadcast({self.source}, {self.index});"]

    def meet(self, items):
        index, *others = {self.index.evaluate(item) for item in items}
        if others or not 0 <= index < len(items):
            raise Undefined("a broadcast from no one work-item")
        value = self.source.evaluate(items[index])
        for item in items:
            self.target.store(item, value)


@node
class Shuffle(Meeting):
    target: Variable
    value: Expression
    index: Expression
    team = "sub_group"

    def lines(self):
        return [f"{self.target} = sub_group_shuffle({self.value}, {self.index});"]

    def meet(self, items):
        values = [self.value.evaluate(item) for item in items]
        for item in items:
            if (index := self.index.evaluate(item)) >= len(items):
                raise Undefined("a shuffle from outside the sub-group")
            self.target.store(item, values[index])


def run_group(body, items, sub_group_size):
    """`items` are in the order of their linear local ids, along which sub-groups lie."""
    sub_groups = [items[at : at + sub_group_size] for at in range(0, len(items), sub_group_size)]
    for number, members in enumerate(sub_groups):
        for place, item in enumerate(members):
            item.ids["sub_group_id"], item.ids["num_sub_groups"] = number, len(sub_groups)
            item.ids["sub_group_local_id"], item.ids["sub_group_size"] = place, len(members)
    runs = {item: run_block(body, item) for item in items}
    waiting = {item: next(run, None) for item, run in runs.items()}

    def meet(members):
        meeting = waiting[members[0]]
        if any(waiting[item] is not meeting for item in members):
            raise Undefined("only part of a group reaches a meeting")
        meeting.meet(members)
        waiting.update({item: next(runs[item], None) for item in members})

    while any(waiting.values()):
        for members in sub_groups:
            while any(waiting[item] and waiting[item].team == "sub_group" for item in members):
                meet(members)
        if any(waiting.values()):
            meet(items)
