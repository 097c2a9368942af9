"""Calls of helper functions."""

from dataclasses import replace

from tests.fuzz.generator.digests import PATH, digest
from tests.fuzz.generator.scope import Exit, Position
from tests.fuzz.language.calls import Call
from tests.fuzz.language.expressions import cast
from tests.fuzz.language.meetings import Meeting
from tests.fuzz.language.statements import Result

NOINLINE = "__attribute__((noinline)) "


def call(control, scope):
    """One helper may get an id at one call and a uniform value at the next."""
    choose, values = control.choose, control.values
    target, changed = choose.rng.choices(scope.variables, k=2)
    index, most = choose.variable("k", control.ids.type), choose.pick(3, 40, 400)
    inner = replace(control.split(scope)[1], positions=(*scope.positions, Position(index, most)))
    early, late = (values.expression(target.type, inner, 1) for _ in range(2))
    body = control.block(replace(inner, exits={"result": Exit((Result(early),))}))
    attribute = choose.pick("", "static ", NOINLINE, NOINLINE)
    meets = any(isinstance(child, Meeting) for statement in body for child in statement.nodes)
    seems_large = attribute == NOINLINE and not meets
    statements = []
    for _ in range(choose.pick(1, 1, 2)):
        argument = cast(index.type, values.index(scope, most + 1))
        shared = (PATH.name, changed.name)
        statements += [
            Call(target, body, late, shared, attribute, (index,), (argument,), (), seems_large)
        ]
        statements += digest(target) if not target.type.members else []
    return statements
