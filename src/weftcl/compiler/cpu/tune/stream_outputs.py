"""Write an output that outgrows the caches with non-temporal stores.

An ordinary store first reads its line from memory, which is a third of a copy's traffic. Whether
the output is that large, and whether a vector is aligned, is only known at run time.
Needs: widened code, and the outputs as found before it was widened.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby

from weftcl.compiler.analysis.addresses import Addresses, address_steps
from weftcl.compiler.cpu.groups.split_regions import BARRIER
from weftcl.compiler.cpu.machines import LINE_BYTES, SMALLEST_CACHE_BYTES
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, before_terminator, rewrite
from weftcl.compiler.ir.types import GLOBAL, I64, VOID, VectorType, space_of
from weftcl.compiler.ir.values import Function, Instruction, Parameter, Value, constant
from weftcl.protocol import launch

_MAX_OPEN_LINES = 2
"""A core combines the halves of only a few lines at a time, and writes any others out piecemeal."""

Outputs = Mapping[Value, list[int]]
"""For each buffer, the sizes of a work-item's stores."""


def find_outputs(function: Function, addresses: Addresses, items: int | None) -> Outputs:
    """The buffers that a kernel without loops never reads, and whose rows can be aligned."""
    sizes: defaultdict[Value, dict[object, int]] = defaultdict(dict)
    unfit = set()
    for inst in function.instructions():
        if ops.is_plain_access(inst):
            root, (terms, offset) = addresses.of(inst)
            if inst.op == "load" or any(f > LINE_BYTES and f % LINE_BYTES for f in terms.values()):
                unfit.add(root)
            elif isinstance(root, Parameter) and root.is_unaliased:
                sizes[root][frozenset(terms.items()), offset] = inst.operands[0].type.size
        elif ops.has_effect(inst) and inst.op not in ops.TERMINATORS and inst.detail != BARRIER:
            return {}  # Nothing but the kernel's end orders such stores for other threads.
    return {
        root: list(stores.values())
        for root, stores in sizes.items()
        if root not in unfit and space_of(root.type) == GLOBAL
        if items is None or items * sum(stores.values()) >= SMALLEST_CACHE_BYTES
    }


def stream_outputs(function: Function, outputs: Outputs, block: Value, is_one_row: bool) -> bool:
    """`block` is the launch block. `is_one_row` says that each vector follows the one before."""
    joins_halves = is_one_row and sum(map(len, outputs.values())) <= _MAX_OPEN_LINES
    runs = {
        store: run
        for run in _find_runs(function, outputs, LINE_BYTES // 2 if joins_halves else LINE_BYTES)
        for store in run
    }
    if not runs:
        return False
    roots = dict.fromkeys(map(_root, runs))
    with before_terminator(function, function.blocks[0]) as build:
        vetoes = {root: _veto(build, block, sum(outputs[root])) for root in roots}

    def expand(build: Builder, inst: Instruction) -> Value | None:
        if inst.op == "ret":
            build.call("llvm.x86.sse.sfence", VOID)
        elif inst.op == "prefetch" and (veto := vetoes.get(_root(inst))):
            # It would read the very line that the store is to spare.
            idle = build.cast("addrspacecast", block, inst.operands[0].type)
            inst.operands[0] = build.select(build.icmp("eq", veto, 0), idle, inst.operands[0])
        elif run := runs.get(inst):
            if inst is run[-1]:
                _store_either_way(build, run, vetoes[_root(inst)])
            return block
        return None

    rewrite(function, expand)
    return True


def _find_runs(function: Function, outputs: Outputs, smallest: int) -> Iterator[list[Instruction]]:
    """Stores that share a branch. With one each, LLVM would undo the interleaving of a tile."""

    def kind(inst: Instruction) -> tuple[Value, VectorType] | None:
        if inst.op == "store" and isinstance(type := inst.operands[0].type, VectorType):
            return None if type.bits % (8 * smallest) else (_root(inst), type)
        return None

    for block in function.blocks:
        effects = (i for i in block.instructions if ops.has_effect(i) and i.op != "prefetch")
        yield from (list(run) for key, run in groupby(effects, kind) if key and key[0] in outputs)


def _root(access: Instruction) -> Value:
    return address_steps(ops.address(access))[0]


def _veto(build: Builder, block: Value, item_bytes: int) -> Value:
    """All ones if the caches can hold the output, which makes every address count as unaligned."""
    total: Value = constant(I64, item_bytes)
    for dim in range(3):
        total = build.mul(total, build.load(I64, build.gep(block, launch.GLOBAL_SIZE + 8 * dim)))
    fits = build.icmp("ult", total, build.load(I64, build.gep(block, launch.CACHE_BYTES)))
    return build.cast("sext", fits, I64)


def _store_either_way(build: Builder, stores: list[Instruction], veto: Value) -> None:
    align = math.gcd(LINE_BYTES, stores[0].operands[0].type.bits // 8)
    bits: Value = constant(I64, 0)
    for store in stores:
        bits = build.binary("or", bits, build.cast("ptrtoint", ops.address(store), I64))
    excess = build.binary("and", bits, build.binary("or", veto, align - 1))

    def emit(op: str, known_align: int) -> list[Value]:
        for store in stores:
            build.append(Instruction(op, operands=list(store.operands), align=known_align))
        return []

    least = min(store.align for store in stores)
    is_streamed = build.icmp("eq", excess, 0)
    build.either(is_streamed, lambda: emit("stream", align), lambda: emit("store", least))
