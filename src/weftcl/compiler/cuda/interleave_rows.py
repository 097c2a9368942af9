"""Give each work-item's own row of local memory a bank to itself.

In `local uint table[N][256]`, with `table[id][i]`, every row spans all 32 banks, so a warp's
accesses collide: always where `i` is the same, and at random where it comes from data. After this
pass, word `i` of 32 rows lies side by side. Tables with rows of one length share their banks, so
nothing is padded.

The new layout is a permutation of the old one, and is right for an index that leaves its row, too.
Needs: work-item queries as calls.
"""

from collections import defaultdict

from weftcl.compiler.analysis.affine import ZERO, Affine, Sum, add_up, trailing_zeros
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import I8, I32, LOCAL, ArrayType, space_of
from weftcl.compiler.ir.values import Function, Global, Instruction, Module, Value, constant
from weftcl.protocol.tuples import NamedTuple

_BANKS, _BANK_BYTES = 32, 4
_SHORTEST_ROW = 32
"""A shorter one is read at once by a wide load, which has no conflicts."""
_ROW_ID = "weft.local_id.0"


class _Table(NamedTuple):
    variable: Global
    row_bytes: int
    offsets: dict[Instruction, Sum]
    """Of each access, in bytes."""


def interleave_rows(function: Function, module: Module) -> bool:
    variables = [each for each in module.globals.values() if space_of(each.type) == LOCAL]
    if not variables:
        return False
    users, alike = function.users(), defaultdict[int, list[_Table]](list)
    for variable in variables:
        if table := _as_table(variable, users):
            alike[table.row_bytes].append(table)
    for row_bytes, tables in alike.items():
        _merge(function, module, tables, row_bytes)
    return bool(alike)


def _as_table(variable: Global, users: defaultdict[Value, list[Instruction]]) -> _Table | None:
    """None unless all accesses are known, and each is to one word in the work-item's row."""
    affine, offsets = Affine(), {}
    pending: list[tuple[Value, Sum]] = [(variable, ZERO)]
    while pending:
        pointer, offset = pending.pop()
        for user in users[pointer]:
            if user.op == "gep" and user.type is variable.type:
                index = affine.of(user.operands[1], I32.bits)
                pending.append((user, offset.plus(index, user.numbers[0])))
            elif _stays_in_word(user, pointer):
                offsets[user] = offset
            else:
                return None
    steps = {_split_row(offset)[1] for offset in offsets.values()}
    if len(steps) != 1:
        return None
    (step,) = steps
    if step < _SHORTEST_ROW or step.bit_count() != 1 or variable.value_type.size % step:
        return None
    return _Table(variable, step, offsets)


def _stays_in_word(inst: Instruction, pointer: Value) -> bool:
    if inst.op not in ops.ACCESSES or ops.address(inst) is not pointer:
        return False
    is_only_address = inst.operands.count(pointer) == 1
    return is_only_address and ops.accessed_value(inst).type.size <= min(inst.align, _BANK_BYTES)


def _split_row(offset: Sum) -> tuple[Value, int]:
    """The work-item's id and its factor, which is 0 if the offset has no such term."""
    for term, factor in offset.terms.items():
        if isinstance(term, Instruction) and term.calls(_ROW_ID):
            return term, factor
    return constant(I32, 0), 0


def _merge(function: Function, module: Module, tables: list[_Table], row_bytes: int) -> None:
    first_rows: dict[Instruction, tuple[int, Sum]] = {}
    rows = 0
    for table in tables:
        first_rows |= {access: (rows, offset) for access, offset in table.offsets.items()}
        rows += table.variable.value_type.size // row_bytes
    merged = _declare(tables[0].variable, rows * row_bytes)

    def expand(build: Builder, inst: Instruction) -> None:
        if inst not in first_rows:
            return
        first_row, offset = first_rows[inst]
        item, _ = _split_row(offset)
        rest = add_up(build, offset.without(item).terms.items(), offset.offset, I32)
        row = build.add(build.resize(item, I32), first_row)
        row = build.add(row, build.binary("ashr", rest, trailing_zeros(row_bytes)))
        lane = build.binary("and", row, _BANKS - 1)
        # The rows that are left over at the end share a narrower block.
        is_full = build.icmp("ult", row, rows - rows % _BANKS)
        width = build.select(is_full, constant(I32, _BANKS), rows % _BANKS or _BANKS)
        block = build.mul(build.binary("sub", row, lane), row_bytes)
        start = build.add(block, build.mul(lane, _BANK_BYTES))
        word = build.mul(build.binary("and", rest, row_bytes - _BANK_BYTES), width)
        # With full blocks the two have no bit in common, and a GPU does `a & b ^ c` in one step.
        address = build.gep(merged, build.binary("add" if rows % _BANKS else "xor", start, word))
        if inst.align < _BANK_BYTES:
            address = build.gep(address, build.binary("and", rest, _BANK_BYTES - 1))
        inst.operands[ops.address_index(inst)] = address
        inst.align = min(inst.align, _BANK_BYTES)

    rewrite(function, expand)
    function.replace({table.variable: merged for table in tables})  # Only dead code still has them.
    for table in tables:
        del module.globals[table.variable.text]
    module.globals[merged.text] = merged


def _declare(like: Global, size: int) -> Global:
    type = ArrayType(I8, size)
    text = f"{like.text} = internal addrspace({LOCAL}) global {type.text} undef, align {like.align}"
    return Global(like.type, like.text, type, like.align, False, text)
