"""Test a vector's elements at once, where the source spells out `a.x < b.x || a.y < b.y || ...`.

This is for a kernel that keeps its own vectors. LLVM would take each element out to compare it.
"""

from collections import Counter
from collections.abc import Iterator

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import I1, VectorType, integer
from weftcl.compiler.ir.values import Function, Instruction, Value, number_of
from weftcl.protocol.tuples import NamedTuple

_LEAST_ELEMENTS = 3


class _Comparison(NamedTuple):
    """Of two vectors, or of a vector and a scalar."""

    op: str
    predicate: str
    sides: tuple[Value, ...]
    length: int


def join_element_tests(function: Function) -> bool:
    if not any(inst.op == "extractelement" for inst in function.instructions()):
        return False
    uses = Counter(operand for inst in function.instructions() for operand in inst.operands)
    links = {
        operand
        for inst in function.instructions()
        if (connective := _connective(inst))
        for operand in inst.operands
        if uses[operand] == 1 and _connective(operand) == connective
    }
    """What only serves a longer chain of the same connective."""

    def expand(build: Builder, inst: Instruction) -> Value | None:
        connective = _connective(inst)
        if not connective or inst in links:
            return None
        return _join(build, connective, list(_terms(inst, links)))

    rewrite(function, expand)
    return True


def _connective(value: Value) -> str | None:
    if not isinstance(value, Instruction) or value.type is not I1:
        return None
    op, _ = ops.as_logic(value)
    return op if op in ("and", "or") else None


def _terms(chain: Instruction, links: set[Value]) -> Iterator[Value]:
    pending: list[Value] = [chain]
    while pending:
        value = pending.pop()
        if isinstance(value, Instruction) and (value is chain or value in links):
            pending += reversed(ops.as_logic(value)[1])
        else:
            yield value


def _join(build: Builder, connective: str, terms: list[Value]) -> Value | None:
    tests = {term: test for term in terms if (test := _element_test(term))}
    elements: dict[_Comparison, set[int]] = {}
    for comparison, element in tests.values():
        elements.setdefault(comparison, set()).add(element)
    joined = {each: found for each, found in elements.items() if len(found) >= _LEAST_ELEMENTS}
    if not joined:
        return None
    parts = [_test(build, connective, each, sorted(found)) for each, found in joined.items()]
    parts += [build.freeze(t) for t in terms if t not in tests or tests[t][0] not in joined]
    result, *others = parts
    for other in others:
        result = build.binary(connective, result, other)
    return result


def _element_test(term: Value) -> tuple[_Comparison, int] | None:
    """The comparison that `term` is an element of, and which."""
    if not isinstance(term, Instruction) or term.op not in ("icmp", "fcmp"):
        return None
    sides, places = list(term.operands), set()
    for n, side in enumerate(term.operands):
        if isinstance(side, Instruction) and side.op == "extractelement":
            whole, element = side.operands[0], number_of(side.operands[1])
            assert isinstance(whole.type, VectorType)
            if element is not None and 0 <= element < whole.type.count:
                sides[n] = whole
                places.add((whole.type.count, element))
    if len(places) != 1:
        return None
    length, element = places.pop()
    return _Comparison(term.op, term.detail, tuple(sides), length), element


def _test(build: Builder, connective: str, comparison: _Comparison, elements: list[int]) -> Value:
    op, predicate, sides, length = comparison
    vectors = [s if isinstance(s.type, VectorType) else build.splat(s, length) for s in sides]
    each = build.append(Instruction(op, vectors[0].type.with_scalar(I1), vectors, predicate))
    # An element that the source would not have reached may be poison.
    bits = build.cast(
        "bitcast", build.freeze(build.shuffle(each, elements)), integer(len(elements))
    )
    return build.icmp("ne", bits, 0) if connective == "or" else build.icmp("eq", bits, -1)
