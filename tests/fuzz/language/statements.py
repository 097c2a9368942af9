"""Statements.

`lines()` gives a statement's source. `run(item)` is a generator that yields at each meeting, and
returns None or the jump that left the statement: "break", "continue", "return", "result" or a
label's name. `escapes()` is the set of the jumps that could leave it.
"""

from tests.fuzz.language.datatypes import BINARY, UINT
from tests.fuzz.language.expressions import Element, Expression, Node, Variable, node
from tests.fuzz.language.machine import Array


class Statement(Node):
    def run(self, item):
        """For statements that hold no others, and so cannot reach a barrier."""
        yield from ()
        return self.execute(item)

    def escapes(self):
        return set()


def indented(statements):
    return [f"    {line}" for statement in statements for line in statement.lines()]


def run_block(statements, item):
    at = 0
    while at < len(statements):
        jump = yield from statements[at].run(item)
        if jump is None:
            at += 1
        elif Label(jump) in statements:
            item.iterate()
            at = statements.index(Label(jump))
        else:
            return jump
    return None


def block_escapes(statements):
    labels = {statement.name for statement in statements if isinstance(statement, Label)}
    return set().union(*(statement.escapes() for statement in statements)) - labels


@node
class Assign(Statement):
    place: Expression
    value: Expression

    def lines(self):
        place = self.place
        if isinstance(place, Element) and place.needs_vload:
            width = len(place.type.members)
            return [f"vstore{width}({self.value}, {place.index}, {place.array.name});"]
        return [f"{place} = {self.value};"]

    def execute(self, item):
        self.place.store(item, self.value.evaluate(item))


@node
class RaiseFlag(Statement):
    """Several work-items may store the same value in one place, which is no race."""

    array: Array
    index: Expression

    def lines(self):
        return [f"{self.array.name}[{self.index}] = 1;"]

    def execute(self, item):
        type_ = self.array.type
        item.memory[self.array].write(item, type_, self.index.evaluate(item), 1, "flag")


_ATOMICS = {"add": "+", "sub": "-", "min": "min", "max": "max", "and": "&", "or": "|", "xor": "^"}


def _update(item, array, index, op, value, kind="atomic"):
    memory, type_ = item.memory[array], array.type
    old = memory.read(item, type_, index, kind)
    # Atomic sums wrap even in a signed type, as they do in an unsigned one.
    new = type_.convert(BINARY[_ATOMICS[op]](old, value, UINT))
    memory.write(item, type_, index, new, kind)
    return old


@node
class Atomic(Statement):
    """The generator keeps to operations that commute on an array.

    The old value is known, and may go to `target`, only if no other work-item comes in between.
    """

    op: str
    array: Array
    index: Expression
    value: Expression
    target: Variable | None = None

    def lines(self):
        prefix = "atom" if self.array.type.bits == 64 else "atomic"
        call = f"{prefix}_{self.op}(&{self.array.name}[{self.index}], {self.value});"
        return [f"{self.target} = {call}" if self.target else call]

    def execute(self, item):
        update = (self.array, self.index.evaluate(item), self.op, self.value.evaluate(item))
        if self.target:
            self.target.store(item, _update(item, *update, kind="write"))
        else:
            _update(item, *update)


@node
class Reserve(Statement):
    """Take a range from a counter, and mark its two ends with +1 and -1.

    In whatever order the work-items come, the marks between adjacent ranges cancel. They do so
    only if each work-item is given the right old value.
    """

    counter: Array
    marks: Array
    amount: Expression

    def lines(self):
        return [
            "{",
            f"    uint amount = {self.amount} & 3;",
            f"    uint first = atomic_add({self.counter.name}, amount);",
            f"    atomic_inc({self.marks.name} + first);",
            f"    atomic_dec({self.marks.name} + first + amount);",
            "}",
        ]

    def execute(self, item):
        amount = self.amount.evaluate(item) & 3
        first = _update(item, self.counter, 0, "add", amount)
        _update(item, self.marks, first, "add", 1)
        _update(item, self.marks, first + amount, "sub", 1)


@node
class Label(Statement):
    name: str

    def lines(self):
        return [f"{self.name}:;"]

    def execute(self, item):
        return None


@node
class Jump(Statement):
    target: str

    def lines(self):
        keyword = self.target in ("break", "continue", "return")
        return [f"{self.target};" if keyword else f"goto {self.target};"]

    def execute(self, item):
        return self.target

    def escapes(self):
        return {self.target}


@node
class Result(Statement):
    """A return from a helper function."""

    value: Expression

    def lines(self):
        return [f"return {self.value};"]

    def execute(self, item):
        item.result = self.value.evaluate(item)
        return "result"

    def escapes(self):
        return {"result"}


@node
class If(Statement):
    condition: Expression
    body: tuple[Statement, ...]
    otherwise: tuple[Statement, ...] = ()

    def lines(self):
        rest = ["} else {", *indented(self.otherwise)] if self.otherwise else []
        return [f"if ({self.condition}) {{", *indented(self.body), *rest, "}"]

    def run(self, item):
        return run_block(self.body if self.condition.evaluate(item) else self.otherwise, item)

    def escapes(self):
        return block_escapes(self.body) | block_escapes(self.otherwise)


@node
class Case(Node):
    value: int | None
    """None for the default."""
    body: tuple[Statement, ...]

    def lines(self):
        label = "default" if self.value is None else f"case {self.value}"
        return [f"{label}: {{", *indented(self.body), "}"]


@node
class Switch(Statement):
    selector: Expression
    cases: tuple[Case, ...]

    def lines(self):
        return [f"switch ({self.selector}) {{", *indented(self.cases), "}"]

    def run(self, item):
        values, selector = [case.value for case in self.cases], self.selector.evaluate(item)
        first = next((values.index(v) for v in (selector, None) if v in values), len(values))
        for case in self.cases[first:]:
            if jump := (yield from run_block(case.body, item)):
                return None if jump == "break" else jump
        return None

    def escapes(self):
        return set().union(*(block_escapes(case.body) for case in self.cases)) - {"break"}


@node
class Loop(Statement):
    """`for (counter = start; condition; counter = step)`, or the same as a `do` loop."""

    counter: Variable
    start: Expression
    condition: Expression
    step: Expression
    body: tuple[Statement, ...]
    tests_first: bool = True

    def lines(self):
        start, step = f"{self.counter} = {self.start}", f"{self.counter} = {self.step}"
        if self.tests_first:
            return [f"for ({start}; {self.condition}; {step}) {{", *indented(self.body), "}"]
        return [f"{start};", "do {", *indented(self.body), f"}} while ({step}, {self.condition});"]

    def run(self, item):
        self.counter.store(item, self.start.evaluate(item))
        going = not self.tests_first or self.condition.evaluate(item)
        while going:
            item.iterate()
            jump = yield from run_block(self.body, item)
            if jump not in (None, "continue"):
                return None if jump == "break" else jump
            self.counter.store(item, self.step.evaluate(item))
            going = self.condition.evaluate(item)
        return None

    def escapes(self):
        return block_escapes(self.body) - {"break", "continue"}
