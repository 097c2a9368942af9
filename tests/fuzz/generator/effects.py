"""Statements that are alike for all work-items that run them, though not all do."""

from tests.fuzz.generator.digests import digest
from tests.fuzz.language.datatypes import INT, UCHAR, UINT, ULONG
from tests.fuzz.language.expressions import Variable
from tests.fuzz.language.statements import Assign, Atomic, If, RaiseFlag, Reserve


def atomic(control, scope):
    choose, values = control.choose, control.values
    if choose.chance(0.3):
        arrays = (choose.buffer(name, UINT, (0,)) for name in ("counter", "marks"))
        return [Reserve(*arrays, values.expression(UINT, scope, 0))]
    array = choose.buffer("totals", choose.pick(INT, UINT, UINT, ULONG))
    index = values.index(scope, choose.pick(1, 3, 40))
    if choose.chance(0.2):  # As in a set of bits, neighbours mostly share an element.
        index = (control.ids.me.expression + choose.pick(0, 3)) // choose.pick(32, 32, 64, 100)
    return [atomic_on(control, array, index, scope)]


def atomic_on(control, array, index, scope):
    choose = control.choose
    others = ("min", "max", "and", "or", "xor") if array.type.bits == 32 else ()
    op = choose.pick("add", "add", "add", "sub", *others)
    source = choose.pick(scope, scope, scope.only_uniform())
    return Atomic(
        op, array, index, control.values.expression(array.type, source, choose.pick(0, 1))
    )


def flag(control, scope):
    choose = control.choose
    array = choose.buffer("flags", choose.pick(INT, INT, UCHAR), (0,))
    source = choose.pick(scope, scope.only_uniform(), scope.only_uniform())
    return [RaiseFlag(array, control.values.index(source, choose.pick(1, 9)))]


def set_by_some(control, scope):
    """A variable that has no value in the other work-items, which never read it."""
    choose = control.choose
    variable = Variable(choose.name("some"), choose.rng.choice(choose.types), starts_as_zero=False)
    guard, source = control.ids.test(), choose.pick(scope, *[scope.only_uniform()] * 3)
    setting = If(guard, (Assign(variable, control.values.expression(variable.type, source)),))
    return [setting, *control.block(scope), If(guard, tuple(digest(variable)))]
