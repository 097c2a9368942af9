"""Which of the values that cross barriers can take turns in one slot of memory.

A sum that a loop carries is a phi at one barrier and the phi's operand at the next. In one slot, it
takes half the cache, and the region between the two has nothing to copy.
"""

from collections.abc import Iterator, Sequence

from weftcl.compiler.ir.values import Instruction, Value


def share_slots(kept_at_barriers: Sequence[Sequence[Value]]) -> dict[Value, Value]:
    """For each value, the one whose slot it uses. Values at the same barrier never share."""
    barriers: dict[Value, set[int]] = {}
    for number, kept in enumerate(kept_at_barriers):
        for value in kept:
            barriers.setdefault(value, set()).add(number)
    sharers = {value: [value] for value in barriers}
    for value in barriers:
        for source in _sources(value, sharers):
            ours, theirs = sharers[value], sharers[source]
            if barriers[ours[0]].isdisjoint(barriers[theirs[0]]):
                barriers[ours[0]] |= barriers[theirs[0]]
                ours += theirs
                sharers.update(dict.fromkeys(theirs, ours))
    return {value: together[0] for value, together in sharers.items()}


def _sources(value: Value, kept: dict[Value, list[Value]]) -> Iterator[Value]:
    """The kept values that reach `value` through phis alone."""
    pending, seen = [value], {value}
    for each in pending:
        if each is not value and each in kept:
            yield each
        elif isinstance(each, Instruction) and each.op == "phi":
            fresh = [operand for operand in dict.fromkeys(each.operands) if operand not in seen]
            seen.update(fresh)
            pending += fresh
