"""Compute, before a region's loops, which columns or rows of work-items can pass its guards."""

import functools
from collections.abc import Mapping

from weftcl.compiler.analysis.clipping import Alternatives, Guard
from weftcl.compiler.analysis.early import recompute
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.values import Value, constant

_Range = tuple[Value, Value]


def busy_range(
    build: Builder, alternatives: Alternatives, size: Value, shared: Mapping[Value, Value]
) -> _Range:
    """A start and an end, both from 0 to `size`, outside of which all work-items are idle."""

    def combine(for_starts: str, for_ends: str, ranges: list[_Range]) -> _Range:
        starts, ends = zip(*ranges, strict=True)
        return (
            functools.reduce(functools.partial(build.extreme, for_starts), starts),
            functools.reduce(functools.partial(build.extreme, for_ends), ends),
        )

    if not alternatives:
        return constant(size.type, 0), constant(size.type, 0)
    ranges = [
        combine("umax", "umin", [_passing(build, guard, size, shared) for guard in guards])
        for guards in alternatives
    ]
    return combine("umin", "umax", ranges)


def _passing(build: Builder, guard: Guard, size: Value, shared: Mapping[Value, Value]) -> _Range:
    def evaluate(value: Value, id: Value) -> Value:
        return build.freeze(recompute(build, value, {**shared, guard.id: id}, keep_flags=False))

    zero, last_id = constant(size.type, 0), build.add(size, -1)
    first, limit = evaluate(guard.position, zero), evaluate(guard.limit, zero)
    sign, relation = guard.predicate[:-2] or "u", guard.predicate[-2:]
    wide_last_id = build.resize(last_id, limit.type)

    def count_below(inclusive: bool) -> Value:
        """How many ids have a position below the limit."""
        distance = build.add(build.binary("sub", limit, first), int(inclusive) - 1)
        count = build.add(build.resize(build.extreme("umin", distance, wide_last_id), size.type), 1)
        return build.select(
            build.icmp(sign + ("le" if inclusive else "lt"), first, limit), count, 0
        )

    start = zero if relation in ("lt", "le") else count_below(relation == "gt")
    end = size if relation in ("gt", "ge") else count_below(relation != "lt")
    if guard.is_on_bare_id:
        return start, end
    last = evaluate(guard.position, last_id)
    is_steady = build.binary(
        "and",
        build.icmp(sign + "le", first, last),
        build.icmp("eq", build.binary("sub", last, first), wide_last_id),
    )
    return build.select(is_steady, start, zero), build.select(is_steady, end, size)
