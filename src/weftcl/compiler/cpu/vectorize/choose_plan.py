"""Choose how an access whose address differs between lanes reaches their memory."""

from collections.abc import Sequence

from weftcl.compiler.analysis.addresses import Addresses, address_steps, variable_bytes
from weftcl.compiler.analysis.lanes import LANE
from weftcl.compiler.analysis.runs import Runs
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.vectorize.widen.lookup import WORD_BYTES
from weftcl.compiler.cpu.vectorize.widen.memory import is_shuffled
from weftcl.compiler.cpu.vectorize.widen.transpose import PIECE_BYTES
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.plans import Gather, Lookup, Piecewise, Plan, Strided
from weftcl.compiler.ir.types import CONSTANT, GLOBAL, LOCAL, FloatType, IntType, Type, space_of
from weftcl.compiler.ir.values import Instruction, Parameter, Value, number_of

SMALL_OFFSET = 1 << 22
"""This far from a valid address, an offset into a small allocation still fits 32 bits."""
TABLE_VECTORS = 4
_PIECES = (1, 2, 4)
"""More of them for one vector would be no faster than a gather."""
_MAX_INDEX_INSTRUCTIONS = 24
_SPREADING = frozenset({"load", "mul", "shl", "phi", *ops.ATOMICS})


def runs_to_try(addresses: Addresses, width: int) -> list[Runs]:
    return [Runs(addresses, width // pieces) for pieces in _PIECES if width > pieces]


def choose_plan(
    access: Instruction,
    offsets: tuple[int, ...],
    addresses: Addresses,
    width: int,
    machine: Machine,
    runs: Sequence[Runs],
) -> Plan:
    """`offsets` are those of the fields that move with it."""
    stride, size = addresses.stride(access), ops.accessed_value(access).type.scalar.size
    if stride is not None and abs(stride) * width <= SMALL_OFFSET:
        return Strided(stride, offsets)
    root = addresses.of(access).root
    likely, is_single = addresses.likely_stride(access), len(offsets) == 1
    tested = likely if likely and _is_dense(likely, offsets, size) else 0
    if addresses.divergence[root] & LANE:
        return Gather(offsets, tested)
    piecewise = _in_pieces(access, offsets, runs, machine)
    # For several fields, AVX2's permutations cost more than a transpose.
    has_few_fields = is_single or (machine.has_mask_registers and offsets[-1] < PIECE_BYTES)
    if has_few_fields and _can_look_up(access, addresses, width, machine):
        # Whole vectors may be read from a buffer, as opposed to a variable whose end LLVM knows.
        is_readable = isinstance(root, Parameter) and access.align >= size
        in_buffer = is_readable and space_of(root.type) in (GLOBAL, CONSTANT)
        in_buffer &= likely != size or not is_single  # The test for a plain run is cheaper.
        low, high = addresses.spread(access, width)[1]
        reach = high - low + size
        table_bytes = reach if in_buffer else min(reach, variable_bytes(root) // size * size)
        if is_single and 0 < table_bytes <= TABLE_VECTORS * width * WORD_BYTES:
            return Lookup(table_bytes)
        is_local = is_readable and space_of(root.type) == LOCAL
        is_worth_a_test = is_local or (in_buffer and not machine.gathers_well)
        if is_worth_a_test and not piecewise and _is_near(access, addresses):
            return Lookup(0, offsets)
    if not tested and is_single and addresses.has_variable_stride(access):
        tested = size
    return piecewise or Gather(offsets, tested)


def _in_pieces(
    access: Instruction, offsets: tuple[int, ...], runs: Sequence[Runs], machine: Machine
) -> Piecewise | None:
    moved = ops.accessed_value(access).type
    if not _is_number(moved) or (access.masked and not machine.has_mask_registers):
        return None
    for each in runs:
        if (stride := each.stride(access)) is None:
            continue
        is_broadcast = stride == 0 and access.op == "load" and not access.masked
        if is_broadcast or stride == moved.size or _is_dense(stride, offsets, moved.size):
            return Piecewise(each.length, stride, offsets)
    return None


def _is_dense(stride: int, offsets: tuple[int, ...], size: int) -> bool:
    """Whether the fields of lanes so far apart can move as whole vectors."""
    return stride > offsets[-1] and (stride == size or is_shuffled(Strided(stride, offsets), size))


def _can_look_up(access: Instruction, addresses: Addresses, width: int, machine: Machine) -> bool:
    type = access.type
    if access.op != "load" or type.size > WORD_BYTES or not _is_number(type):
        return False
    steps = address_steps(ops.address(access))[1]
    counts_elements = all((number_of(at) or 1) * scale % type.size == 0 for at, scale in steps)
    return counts_elements and addresses.bits == 32 and machine.can_permute(width)


def _is_near(access: Instruction, addresses: Addresses) -> bool:
    terms = addresses.of(access).bytes.terms
    if (likely := addresses.likely_stride(access)) is not None:
        return abs(likely) <= WORD_BYTES
    own = [term for term in terms if addresses.divergence[term] & LANE]
    return all(abs(terms[term]) <= WORD_BYTES for term in own) and _follow_ids(own, addresses)


def _is_number(type: Type) -> bool:
    return isinstance(type, IntType | FloatType) and type.bits == 8 * type.size


def _follow_ids(pending: list[Value], addresses: Addresses) -> bool:
    """Whether neighbours are likely to have close values: nothing spreads them, nor is data."""
    seen: set[Value] = set()
    while pending:
        value = pending.pop()
        if addresses.divergence[value] & LANE and isinstance(value, Instruction):
            if value.op in _SPREADING or len(seen) > _MAX_INDEX_INSTRUCTIONS:
                return False
            pending += () if value in seen else value.operands
            seen.add(value)
    return True
