"""Choose how an access whose address differs between lanes reaches their memory."""

from weftcl.compiler.analysis.addresses import Addresses, address_steps, variable_bytes
from weftcl.compiler.analysis.lanes import LANE
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.vectorize.widen.lookup import WORD_BYTES
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.plans import Gather, Lookup, Plan, Strided
from weftcl.compiler.ir.types import CONSTANT, GLOBAL, LOCAL, FloatType, IntType, Type, space_of
from weftcl.compiler.ir.values import Instruction, Parameter, Value, number_of

SMALL_OFFSET = 1 << 22
"""This far from a valid address, an offset into a small allocation still fits 32 bits."""
TABLE_VECTORS = 4
_ID_DEPTH = 6


def choose_plan(
    access: Instruction,
    offsets: tuple[int, ...],
    addresses: Addresses,
    width: int,
    machine: Machine,
) -> Plan:
    """`offsets` are those of the fields that move with it."""
    stride, size = addresses.stride(access), ops.accessed_value(access).type.scalar.size
    if stride is not None and abs(stride) * width <= SMALL_OFFSET:
        return Strided(stride, offsets)
    root = addresses.of(access).root
    if len(offsets) > 1:
        return Gather(offsets)
    likely = addresses.likely_stride(access)
    if addresses.divergence[root] & LANE:
        return Gather(may_be_contiguous=likely == size)
    if _can_look_up(access, addresses, width, machine):
        # Whole vectors may be read from a buffer, as opposed to a variable whose end LLVM knows.
        is_readable = isinstance(root, Parameter) and access.align >= size
        in_buffer = is_readable and space_of(root.type) in (GLOBAL, CONSTANT) and likely != size
        low, high = addresses.spread(access, width)[1]
        reach = high - low + size
        table_bytes = reach if in_buffer else min(reach, variable_bytes(root) // size * size)
        if 0 < table_bytes <= TABLE_VECTORS * width * WORD_BYTES:
            return Lookup(table_bytes)
        is_local = is_readable and space_of(root.type) == LOCAL
        if (in_buffer or is_local) and _is_near(access, addresses):
            return Lookup()
    return Gather(may_be_contiguous=likely == size or addresses.has_variable_stride(access))


def _can_look_up(access: Instruction, addresses: Addresses, width: int, machine: Machine) -> bool:
    type = access.type
    if access.op != "load" or type.size > WORD_BYTES or not _is_number(type):
        return False
    steps = address_steps(ops.address(access))[1]
    counts_elements = all((number_of(at) or 1) * scale % type.size == 0 for at, scale in steps)
    return counts_elements and addresses.bits == 32 and machine.can_permute(width)


def _is_near(access: Instruction, addresses: Addresses) -> bool:
    size, terms = access.type.size, addresses.of(access).bytes.terms
    if (likely := addresses.likely_stride(access)) is not None:
        return abs(likely) <= size
    own = (term for term in terms if addresses.divergence[term] & LANE)
    return all(abs(terms[term]) <= size and _follows_ids(term, addresses, 0) for term in own)


def _is_number(type: Type) -> bool:
    return isinstance(type, IntType | FloatType) and type.bits == 8 * type.size


def _follows_ids(value: Value, addresses: Addresses, depth: int) -> bool:
    """Whether neighbours are likely to have close values: nothing spreads them, nor is data."""
    if not addresses.divergence[value] & LANE or not isinstance(value, Instruction):
        return True
    if value.op in ("load", "mul", "shl", "phi", *ops.ATOMICS) or depth > _ID_DEPTH:
        return False
    return all(_follows_ids(operand, addresses, depth + 1) for operand in value.operands)
