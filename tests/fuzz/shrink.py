"""Make a failing kernel smaller, one step at a time, for as long as it still fails."""

import contextlib
from dataclasses import fields, replace

from tests.fuzz.language.datatypes import Undefined
from tests.fuzz.language.expressions import Constant, Expression, Literal, Node, constant
from tests.fuzz.language.kernel import Kernel
from tests.fuzz.language.pointers import PointerType
from tests.fuzz.language.statements import Statement, Switch


def shrink(kernel, fails):
    """Yield ever smaller kernels for whose job `fails` is true. Statements go first: that pays."""
    for steps in (_fewer_statements, _smaller_range, _simpler_expressions, _fewer_statements):
        at = 0
        while at < len(candidates := list(_rewrites(kernel, steps))):
            for candidate in candidates[at:]:
                with contextlib.suppress(Undefined):
                    if fails(candidate.job()):
                        kernel = candidate
                        yield kernel
                        break
                at += 1


def _rewrites(tree, steps):
    """Each tree that results from one step at one node, the outermost nodes first."""
    yield from steps(tree)
    for name, value in _fields(tree):
        if name in (
            "place",
            "counter",
            "target",
            "source",
            "parameters",
        ):  # these must stay assignable
            continue
        if isinstance(value, Node):
            yield from (replace(tree, **{name: new}) for new in _rewrites(value, steps))
        elif _is_sequence(value):
            for at, child in enumerate(value):
                for new in _rewrites(child, steps):
                    yield replace(tree, **{name: (*value[:at], new, *value[at + 1 :])})


def _fields(tree):
    return [(field.name, getattr(tree, field.name)) for field in fields(tree)]


def _is_sequence(value):
    return isinstance(value, tuple) and all(isinstance(child, Node) for child in value)


def _fewer_statements(tree):
    """Drop a statement or a case, or put one of a statement's blocks in its place."""
    for name, block in _fields(tree):
        if name in ("body", "otherwise", "cases") and _is_sequence(block):
            for at in reversed(range(len(block))):
                for inner in [(), *_blocks(block[at])]:
                    yield replace(tree, **{name: (*block[:at], *inner, *block[at + 1 :])})


def _blocks(statement):
    if isinstance(statement, Switch):
        return [case.body for case in statement.cases]
    if not isinstance(statement, Statement):
        return []
    return [block for name, block in _fields(statement) if name in ("body", "otherwise") and block]


def _simpler_expressions(tree):
    if not isinstance(tree, Expression) or isinstance(tree, Constant):
        return
    is_constant = isinstance(tree, Literal) and all(isinstance(p, Constant) for p in tree.parts)
    if not is_constant and not isinstance(tree.type, PointerType):
        yield constant(tree.type, 1)
    for _, value in _fields(tree):
        for child in value if isinstance(value, tuple) else (value,):
            if isinstance(child, Expression) and child.type is tree.type:
                yield child


def _smaller_range(tree):
    if not isinstance(tree, Kernel):
        return
    geometry = tree.geometry
    if any(geometry.offset):
        yield replace(tree, geometry=replace(geometry, offset=(0,) * len(geometry.offset)))
    if geometry.local_size not in (None, geometry.global_size):
        yield replace(tree, geometry=replace(geometry, global_size=geometry.local_size))
