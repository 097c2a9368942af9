"""Let each thread tally the atomic updates of a histogram or a counter in a table of its own.

Threads that update the same few lines wait for each other many times as long as the updates take.
If a kernel never reads a buffer, nothing can tell when its updates arrive. So those to its first
elements go to the thread's table, which is merged into the buffer after a run of work-groups.
Needs: scalar code to choose the atomics, and widened code to redirect them.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Literal

from weftcl.compiler.analysis.addresses import Addresses, are_separate
from weftcl.compiler.cpu.groups.split_regions import BARRIER
from weftcl.compiler.cpu.machines import LINE_BYTES
from weftcl.compiler.cpu.vectorize.widen.lane_by_lane import merging, neutral
from weftcl.compiler.cpu.vectorize.widen.sub_groups import SUB_GROUP_OPERATIONS
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.loop_hints import KEEP_ROLLED
from weftcl.compiler.ir.types import (
    GLOBAL,
    I32,
    I64,
    LOCAL,
    PRIVATE,
    Type,
    pointer,
    space_of,
    vector,
)
from weftcl.compiler.ir.values import Function, Instruction, Parameter, Value, constant
from weftcl.protocol.tuples import NamedTuple

_TABLE_BYTES = 256 * 1024
_SHORT_TABLE_BYTES = 16 * 1024
"""What a run of few work-items uses of the table, since it has to clear and search all of that."""
_FEW_ITEMS = 2**16
_MAX_TALLIES = 3
_OPERATIONS = frozenset({"add", "and", "or", "xor"})
"""Most minima and maxima change nothing, so `skip_idle_atomics` serves them better."""


class Tally(NamedTuple):
    buffer: Parameter
    operation: str
    type: Type
    ordering: str
    most_bytes: int
    table: Parameter
    size: Parameter
    """The bytes of the table that are in use. Like `most_bytes`, it is a power of two."""


def tally_atomics(
    function: Function, graph: Graph, addresses: Addresses
) -> list[Tally] | Literal[False]:
    """Each atomic that is to be tallied gets the index of its tally in `numbers`."""
    if not _only_updates(graph):
        return False
    by_root: defaultdict[Value, list[Instruction]] = defaultdict(list)
    for inst in function.instructions():
        if inst.op in ops.ACCESSES:
            by_root[addresses.of(inst).root].append(inst)
    tallies: list[Tally] = []
    for root, accesses in by_root.items():
        if (
            len(tallies) < _MAX_TALLIES
            and space_of(root.type) == GLOBAL
            and _commute(accesses)
            and all(are_separate(root, other) for other in by_root if other is not root)
            and isinstance(root, Parameter)
        ):
            for atomic in accesses:
                atomic.numbers = (len(tallies),)
            most, table = _reach(accesses, addresses), Parameter(pointer(LOCAL), "noalias")
            kind = merging(atomic), atomic.type, atomic.ordering
            tallies.append(Tally(root, *kind, most, table, Parameter(I64)))
    return tallies or False


def is_tallied(atomic: Instruction) -> bool:
    return atomic.op == "atomicrmw" and bool(atomic.numbers)


def _only_updates(graph: Graph) -> bool:
    """Whether the kernel has atomics, but can neither wait for others nor tell them of an order."""
    seen = [(b, inst) for b in graph.order for inst in b.instructions if _may_communicate(inst)]
    if not seen or any(inst.op != "atomicrmw" for _, inst in seen):
        return False
    atomics = {inst for _, inst in seen}
    if any(not atomics.isdisjoint(inst.operands) for inst in graph.instructions()):
        return False
    runs_once = len(seen) == 1 and seen[0][0] not in graph.loop_of
    return runs_once or all(atomic.ordering == "monotonic" for atomic in atomics)


def _may_communicate(inst: Instruction) -> bool:
    """With the host, or with another work-group."""
    if inst.op == "call":
        return ops.has_effect(inst) and inst.detail not in (BARRIER, *SUB_GROUP_OPERATIONS)
    if inst.op not in ops.ACCESSES:
        return inst.op == "fence"
    return not (ops.is_plain_access(inst) or space_of(ops.address(inst).type) in (LOCAL, PRIVATE))


def _commute(accesses: Sequence[Instruction]) -> bool:
    kinds = {(merging(inst), inst.type) for inst in accesses}
    return len(kinds) == 1 and all(op in _OPERATIONS and type in (I32, I64) for op, type in kinds)


def _reach(atomics: Sequence[Instruction], addresses: Addresses) -> int:
    last = max(addresses.ranges.of_sum(addresses.of(atomic).bytes).high for atomic in atomics)
    return min(_TABLE_BYTES, max(LINE_BYTES, 1 << last.bit_length()))


def redirect_tallies(function: Function, tallies: Sequence[Tally]) -> None:
    def expand(build: Builder, inst: Instruction) -> Value | None:
        return _update(build, inst, tallies[inst.numbers[0]]) if is_tallied(inst) else None

    rewrite(function, expand)


def clear_table(build: Builder, tally: Tally, table: Value, items: Value) -> Value:
    """Return the bytes that a run of so many work-items is to use."""
    short = constant(I64, min(_SHORT_TABLE_BYTES, tally.most_bytes))
    size = build.select(build.icmp("ult", items, _FEW_ITEMS), short, tally.most_bytes)
    with build.count(0, size, LINE_BYTES) as line:
        build.store(_untouched_line(tally), build.gep(table, line), LINE_BYTES)
    return size


def merge_table(build: Builder, tally: Tally, passed: Mapping[Parameter, Value]) -> None:
    """`passed` has the values of the tally's parameters."""
    untouched, type, table = _untouched_line(tally), tally.type, passed[tally.table]
    with build.count(0, passed[tally.size], LINE_BYTES, KEEP_ROLLED) as line:
        elements = build.load(untouched.type, build.gep(table, line), LINE_BYTES)
        with (
            build.when(build.reduce("or", build.icmp("ne", elements, untouched))),
            build.count(line, build.add(line, LINE_BYTES), type.size, KEEP_ROLLED) as offset,
        ):
            element = build.load(type, build.gep(table, offset))
            with build.when(build.icmp("ne", element, neutral(tally.operation, type.bits))):
                operands = [build.gep(passed[tally.buffer], offset), element]
                merged = Instruction("atomicrmw", type, operands, tally.operation, align=type.size)
                build.append(merged).ordering = tally.ordering


def _untouched_line(tally: Tally) -> Value:
    line = vector(tally.type, LINE_BYTES // tally.type.size)
    return constant(line, neutral(tally.operation, tally.type.bits))


def _update(build: Builder, atomic: Instruction, tally: Tally) -> Value:
    address, start = (build.cast("ptrtoint", p, I64) for p in (atomic.operands[0], tally.buffer))
    offset = build.binary("sub", address, start)
    excess = build.binary("and", offset, build.invert(build.add(tally.size, -tally.type.size)))

    def update_at(place: Value) -> list[Value]:
        twin = build.append(atomic.copy([place, atomic.operands[1]]))
        twin.numbers = ()
        return [twin]

    places = build.gep(tally.table, offset), atomic.operands[0]
    in_table, in_buffer = (partial(update_at, place) for place in places)
    return build.either(build.icmp("eq", excess, 0), in_table, in_buffer)[0]
