"""Decide what each allocation's shadow has to remember, and which accesses consult it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from weftcl.compiler.checker.accesses import Access
from weftcl.compiler.checker.allocations import Allocation, Allocations
from weftcl.compiler.checker.intervals import local_intervals
from weftcl.compiler.checker.own_slots import OwnSlots, Slots
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.values import Function, Instruction
from weftcl.protocol.checks import ANYWHERE, Action

_UNFOLLOWED = "races are not looked for, because it may order its accesses with atomics"
_LARGEST_GRANULE = 8
_CLASHES: dict[Action, set[Action]] = {
    "read": {"write", "atomic"},
    "write": {"read", "write", "atomic"},
    "atomic": {"read", "write"},
}
STAMPS: dict[Action, int] = {"write": 1, "read": 2, "atomic": 2}
"""The stamps in a cell. Two readers are enough, since at most one of them is the next writer."""

Use = tuple[Access, Allocation]


class ShadowPlan:
    """A shadow is a row of planes, each with an entry for every granule of its allocation."""

    def __init__(
        self,
        function: Function,
        accesses: Mapping[Instruction, Sequence[Access]],
        allocations: Allocations,
        own_slots: OwnSlots,
        with_global: bool,
    ) -> None:
        self._accesses, self._allocations, self._own_slots = accesses, allocations, own_slots
        self.rivals: defaultdict[tuple[Instruction, Action, int], set[Action]] = defaultdict(set)
        """For each access to an allocation, the kinds of access that it may race with."""
        self.planes: defaultdict[int, dict[str, int]] = defaultdict(dict)
        """Where each plane starts, in bytes for each cell. A local shadow may have `written`."""
        self.may_be_unwritten: set[tuple[Instruction, int]] = set()
        """The accesses to a local allocation that have to test that plane."""
        local = list(self._uses(accesses, ["local"]))
        shared = list(self._uses(accesses, ["global", "constant"] if with_global else []))
        self.omission = ""
        if _may_order_by_atomics(accesses):
            self.omission = _UNFOLLOWED if local or shared else ""
        else:
            for interval in local_intervals(function) if local else ():
                uses = list(self._uses(interval, ["local"]))
                for allocation in {allocation for _, allocation in uses}:
                    self._find_rivals([use for use in uses if use[1] is allocation])
            self._find_rivals(shared)  # Any two arguments may be the same buffer.
        by_allocation: defaultdict[Allocation, list[Access]] = defaultdict(list)
        for access, allocation in local + shared:
            by_allocation[allocation].append(access)
        for allocation, own in by_allocation.items():
            self._lay_out(allocation, own, shared)

    def _uses(self, instructions: Iterable[Instruction], spaces: list[str]) -> Iterator[Use]:
        for access in (each for inst in instructions for each in self._accesses[inst]):
            reached = {self._allocations[number] for number in access.origin.candidates}
            if ANYWHERE in access.origin.candidates:
                reached.update(self._allocations.in_reach_of(access.address.type))
            for allocation in sorted(reached, key=lambda each: each.number):
                facts = allocation.facts
                if facts.space in spaces and (facts.space == "local" or facts.argument is not None):
                    yield access, allocation

    def _find_rivals(self, uses: list[Use]) -> None:
        slots = [self._own_slots.of(a) if each.facts.space == "local" else None for a, each in uses]
        kinds: set[tuple[Action, Slots | None]] = {
            (access.action, own) for (access, _), own in zip(uses, slots, strict=True)
        }
        polls = any(_may_poll(access) for access, _ in uses)
        for (access, allocation), own in zip(uses, slots, strict=True):
            rivals = {action for action, other in kinds if own is None or other != own}
            rivals &= _CLASHES[access.action]
            if polls and access.action != "write":
                rivals &= {"write"}
            self.rivals[access.inst, access.action, allocation.number] |= rivals

    def _lay_out(self, allocation: Allocation, own: list[Access], shared: list[Use]) -> None:
        is_local = allocation.facts.space == "local"
        uses = [(access, allocation) for access in own] if is_local else shared
        racing = {a.action for a, each in uses if self.rivals[a.inst, a.action, each.number]}
        planes, end = self.planes[allocation.number], 0
        for action in sorted(racing):
            planes[action], end = end, end + 8 * STAMPS[action]
        if is_local and (reads := self._reads_before_filling(allocation, own)):
            self.may_be_unwritten |= reads
            planes["written"], end = end, end + 4
        granule = _LARGEST_GRANULE
        for access in own:
            granule = math.gcd(
                granule, access.fixed_size or 1, max(access.origin.unit, access.align)
            )
        allocation.facts = allocation.facts._replace(
            granule=granule, cell_bytes=end, is_written=any(access.writes for access in own)
        )

    def _reads_before_filling(
        self, allocation: Allocation, own: list[Access]
    ) -> set[tuple[Instruction, int]]:
        safe = self._own_slots.after_filling(own, allocation.number)
        reads = {access.inst for access in own if access.action != "write"}
        return {(inst, allocation.number) for inst in reads - safe}


def _may_poll(access: Access) -> bool:
    """Loops that compare and swap start from a plain read, which does no harm."""
    inst = access.inst
    return inst.op == "cmpxchg" or (inst.op == "load" and bool(inst.flags))


def _may_order_by_atomics(instructions: Iterable[Instruction]) -> bool:
    """Whether the kernel may hand data over with locks or flags, which stamps cannot follow."""
    instructions = list(instructions)
    used = {operand for inst in instructions for operand in inst.operands}
    atomics = [inst for inst in instructions if inst.op in ops.ACCESSES and inst.ordering]
    has_fence = any("_fence" in inst.detail for inst in instructions)
    is_ordered = any("monotonic" not in inst.ordering.split()[:1] for inst in atomics)
    return (has_fence or is_ordered) and not used.isdisjoint(atomics)
