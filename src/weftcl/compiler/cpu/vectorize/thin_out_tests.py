"""Of the tests that the taps of a filter make against one bound, keep only those of the outermost.

If `x + 1 < n` and `x + 9 < n`, and the sum does not wrap between them, all the others hold too.
"""

from collections import defaultdict
from collections.abc import Iterable

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import IntType
from weftcl.compiler.ir.values import TRUE, Instruction, Value, number_of

_KEPT_TESTS = 3


def thin_out_tests(build: Builder, tests: Iterable[Value]) -> list[Value]:
    """Tests that all hold exactly where the given ones do, or in fewer places.

    Their sums must be free of `nsw` and its kin.
    """
    kept: list[Value] = []
    families: defaultdict[tuple[str, Value, Value], dict[int, Value]] = defaultdict(dict)
    for test in tests:
        if not (comparison := _as_ordering(test)):
            kept.append(test)
            continue
        predicate, left, right = comparison
        if _split(right)[1] and not _split(left)[1]:
            predicate, left, right = ops.SWAPPED[predicate], right, left
        base, offset = _split(left)
        families[predicate, base, right][offset] = test
    for (predicate, base, _), members in families.items():
        low, high = min(members), max(members)
        if len(members) <= _KEPT_TESTS or high - low >= 2**base.type.bits:
            kept += members.values()
        else:
            in_order = build.icmp(f"{predicate[0]}le", build.add(base, low), build.add(base, high))
            kept += members[low], members[high], in_order
    return kept


def _as_ordering(test: Value) -> tuple[str, Value, Value] | None:
    is_negated = isinstance(test, Instruction) and test.op == "xor" and test.operands[1] is TRUE
    if isinstance(test, Instruction) and is_negated:
        test = test.operands[0]
    if not isinstance(test, Instruction) or test.op != "icmp" or test.detail in ("eq", "ne"):
        return None
    left, right = test.operands
    predicate = ops.NEGATED[test.detail] if is_negated else test.detail
    return (predicate, left, right) if isinstance(left.type, IntType) else None


def _split(value: Value) -> tuple[Value, int]:
    """A value, and the constant that is added to it."""
    offset = 0
    while isinstance(value, Instruction) and value.op == "add":
        if (number := number_of(value.operands[1])) is None:
            break
        value, offset = value.operands[0], offset + number
    return value, offset
