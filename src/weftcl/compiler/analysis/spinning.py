"""Find loops in which one work-item may wait for another, which would never end in lock step."""

from collections.abc import Container, Iterator

from weftcl.compiler.analysis.addresses import address_steps
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.edges import incoming
from weftcl.compiler.ir.types import CONSTANT, GENERIC, PRIVATE, space_of
from weftcl.compiler.ir.values import Function, Instruction, Value, is_undefined, number_of

_COPIES = ("bitcast", "freeze", "phi", "extractvalue", "ptrtoint", "inttoptr")


def find_spin_wait(graph: Graph, informers: Container[str] = ()) -> Instruction | None:
    """An atomic or volatile read that decides a loop's branches, and that it may simply repeat.

    Four kinds of loop make progress by themselves: one whose end depends on its counters alone; one
    that draws its work from a shared counter; one that reads another address each time, in a table
    that nothing else writes; and one that retries a compare-and-swap with what it last saw, in
    which some lane succeeds in each round.
    `informers` names the functions for which `informs_caller` holds. Needs normal loops.
    """
    for loop in graph.loops:
        inside = list(loop.instructions())
        reads = [inst for inst in inside if _sees_other_items(inst)]
        calls = [inst for inst in inside if inst.op == "call" and inst.detail in informers]
        if (not reads and not calls) or _ends_by_itself(loop, {*inside}):
            continue
        deciding = _feeding([inst for inst in inside if inst.op == "br"], {*inside})
        if calls and any(map(_may_reach_variables, deciding)):
            return calls[0]
        working = _feeding([inst for inst in inside if inst.op in ops.ACCESSES], {*inside})
        moving = _always_moving(loop, inside)
        for read in reads:
            draws_work = _counts(read) and read in working
            if read not in deciding or draws_work:
                continue
            if ops.address(read) not in moving or _has_other_writer(read, graph):
                return read
    return None


def may_see_other_items(function: Function, informers: Container[str]) -> bool:
    return any(_sees_other_items(i) or i.detail in informers for i in function.instructions())


def informs_caller(function: Function, informers: Container[str]) -> bool:
    """Whether what a function sees of other work-items can decide a loop of its caller."""
    code = list(function.instructions())
    if any(inst.detail in informers for inst in code):
        return True
    outlets = [inst for inst in code if inst.op in ("br", "ret") or _may_reach_variables(inst)]
    return any(map(_sees_other_items, _feeding(outlets, {*code})))


def _ends_by_itself(loop: Loop, inside: set[Instruction]) -> bool:
    """A phi at a join, or memory that can change, would let the loop's branches have a say."""
    carried, end = loop.header.phis(), loop.latches[0].terminator
    return bool(end.operands) and all(
        inst in carried or ops.is_speculatable(inst) or _reads_constant_memory(inst)
        for inst in _feeding([end], inside, passes_retries=True)
    )


def _reads_constant_memory(inst: Instruction) -> bool:
    return inst.op == "load" and not inst.flags and space_of(ops.address(inst).type) == CONSTANT


def _may_reach_variables(inst: Instruction) -> bool:
    """Functions hand results to each other in private memory too."""
    if inst.op in ops.ACCESSES:
        return space_of(ops.address(inst).type) in (PRIVATE, GENERIC)
    return inst.op == "call" and inst.flags != ops.PURE


def _sees_other_items(inst: Instruction) -> bool:
    return inst.op in ops.ACCESSES and inst.op != "store" and not ops.is_plain_access(inst)


def _has_other_writer(read: Instruction, graph: Graph) -> bool:
    """A computed pointer may lead into any table."""
    table, _ = address_steps(ops.address(read))
    writes = (i for i in graph.instructions() if i.op in ops.ACCESSES and i.op != "load")
    roots = (address_steps(ops.address(write))[0] for write in writes if write is not read)
    return any(
        root is table or isinstance(root, Instruction) or isinstance(table, Instruction)
        for root in roots
    )


def _counts(read: Instruction) -> bool:
    is_sum = read.op == "atomicrmw" and read.detail in ("add", "sub")
    return is_sum and number_of(read.operands[1]) != 0


def _feeding(
    pending: list[Instruction], inside: set[Instruction], passes_retries: bool = False
) -> set[Instruction]:
    """What instructions depend on, by default other than through the success of a retried swap."""
    found: set[Instruction] = set()
    while pending:
        user = pending.pop()
        if not passes_retries and _tests_retry(user, inside):
            continue
        for operand in user.operands:
            if isinstance(operand, Instruction) and operand in inside and operand not in found:
                found.add(operand)
                pending.append(operand)
    return found


def _tests_retry(test: Instruction, inside: set[Instruction]) -> bool:
    if test.op == "extractvalue" and test.numbers == (1,):
        return _is_retry(test.operands[0], inside)
    if test.op not in ("icmp", "fcmp"):
        return False
    left, right = (set(_origins(operand, inside)) for operand in test.operands)
    is_between_reads = all(side and all(map(_is_read, side)) for side in (left, right))
    return is_between_reads and any(_is_retry(origin, inside) for origin in left | right)


def _is_retry(swap: Value, inside: set[Instruction]) -> bool:
    """Whether a compare-and-swap expects just what the loop has read."""
    if not isinstance(swap, Instruction) or swap.op != "cmpxchg":
        return False
    origins = list(_origins(swap.operands[1], inside))
    return bool(origins) and all(map(_is_read, origins))


def _is_read(inst: Instruction) -> bool:
    return inst.op in ops.ACCESSES


def _origins(value: Value, inside: set[Instruction]) -> Iterator[Instruction]:
    """The loop's instructions of which a value may be a plain copy."""
    pending, seen = [value], {value}
    for each in pending:
        if not isinstance(each, Instruction) or each not in inside:
            continue
        if each.op in _COPIES:
            fresh = [operand for operand in each.operands if operand not in seen]
            seen.update(fresh)
            pending += fresh
        else:
            yield each


def _always_moving(loop: Loop, instructions: list[Instruction]) -> set[Value]:
    """The values that are computed from a counter that takes a step in every iteration."""
    moving: set[Value] = set()
    for phi in loop.header.phis():
        if _takes_step(incoming(phi, loop.latches[0]), phi):
            moving.add(phi)
    for inst in instructions:
        is_arithmetic = ops.is_speculatable(inst) and inst.op != "select"
        if (is_arithmetic or ops.is_plain_access(inst)) and not moving.isdisjoint(inst.operands):
            moving.add(inst)
    return moving


def _takes_step(following: Value, counter: Instruction, depth: int = 0) -> bool:
    if not isinstance(following, Instruction) or following is counter or depth > 8:
        return False
    if following.op in ("add", "sub", "gep"):
        return any(number_of(operand) for operand in following.operands)
    if following.op == "phi":
        choices = [operand for operand in following.operands if not is_undefined(operand)]
        return all(_takes_step(choice, counter, depth + 1) for choice in choices)
    wraps = following.op in ("and", "urem", "srem", "trunc", "zext", "sext", "freeze")
    return wraps and _takes_step(following.operands[0], counter, depth + 1)
