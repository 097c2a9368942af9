"""Write an output that outgrows the caches with non-temporal stores.

An ordinary store first reads its line from memory, which is a third of a copy's traffic. Whether
the output is that large, and whether a vector is aligned, is only known at run time.
Needs: widened code, and the outputs as found before it was widened.
"""

import math
from collections import defaultdict
from collections.abc import Mapping

from weftcl.compiler.analysis.addresses import Addresses, address_steps
from weftcl.compiler.cpu.groups.split_regions import BARRIER
from weftcl.compiler.cpu.machines import LINE_BYTES
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.types import GLOBAL, I64, VOID, VectorType, space_of
from weftcl.compiler.ir.values import Function, Instruction, Parameter, Value, constant
from weftcl.protocol import launch

_SMALLEST_CACHE_BYTES = 4 << 20
_MAX_OPEN_LINES = 2
"""A core combines the halves of only a few lines at a time, and writes any others out piecemeal."""

Outputs = Mapping[Value, list[int]]
"""For each buffer, the sizes of a work-item's stores."""


def find_outputs(graph: Graph, addresses: Addresses, items: int | None) -> Outputs:
    """The buffers that are never read, and written outside of loops. `items` may be promised."""
    sizes: defaultdict[Value, dict[object, int]] = defaultdict(dict)
    reused = set()
    for block in graph.order:
        for inst in block.instructions[:-1]:
            if ops.is_plain_access(inst):
                root, (terms, offset) = addresses.of(inst)
                if inst.op == "load" or block in graph.loop_of:
                    reused.add(root)
                elif isinstance(root, Parameter) and root.is_unaliased:
                    sizes[root][frozenset(terms.items()), offset] = inst.operands[0].type.size
            elif ops.has_effect(inst) and inst.detail != BARRIER:
                return {}  # Nothing but the kernel's end orders such stores for other threads.
    return {
        root: list(stores.values())
        for root, stores in sizes.items()
        if root not in reused and space_of(root.type) == GLOBAL
        if items is None or items * sum(stores.values()) >= _SMALLEST_CACHE_BYTES
    }


def stream_outputs(function: Function, outputs: Outputs, block: Value, has_runs: bool) -> bool:
    """`block` is the launch block. `has_runs` says that vectors follow each other in long rows."""
    joins_halves = has_runs and sum(map(len, outputs.values())) <= _MAX_OPEN_LINES
    smallest = LINE_BYTES // 2 if joins_halves else LINE_BYTES
    roots = {
        inst: root
        for inst in function.instructions()
        if inst.op == "store" and isinstance(type := inst.operands[0].type, VectorType)
        if type.bits % (8 * smallest) == 0
        and (root := address_steps(ops.address(inst))[0]) in outputs
    }
    if not roots:
        return False
    entry = function.blocks[0]
    build, jump = Builder(function, entry), entry.instructions.pop()
    vetoes = {root: _veto(build, block, sum(outputs[root])) for root in roots.values()}
    build.append(jump)

    def expand(build: Builder, inst: Instruction) -> Value | None:
        if inst.op == "ret":
            build.call("llvm.x86.sse.sfence", VOID)
        elif inst.op == "prefetch" and (veto := vetoes.get(address_steps(inst.operands[0])[0])):
            idle = build.cast("addrspacecast", block, inst.operands[0].type)
            inst.operands[0] = build.select(build.icmp("eq", veto, 0), idle, inst.operands[0])
        return _store_either_way(build, inst, vetoes[roots[inst]]) if inst in roots else None

    rewrite(function, expand)
    return True


def _veto(build: Builder, block: Value, item_bytes: int) -> Value:
    """All ones if the caches can hold the output, which makes every address count as unaligned."""
    total: Value = constant(I64, item_bytes)
    for dim in range(3):
        total = build.mul(total, build.load(I64, build.gep(block, launch.GLOBAL_SIZE + 8 * dim)))
    fits = build.icmp("ult", total, build.load(I64, build.gep(block, launch.CACHE_BYTES)))
    return build.cast("sext", fits, I64)


def _store_either_way(build: Builder, store: Instruction, veto: Value) -> Value:
    align = math.gcd(LINE_BYTES, store.operands[0].type.bits // 8)
    address = build.cast("ptrtoint", ops.address(store), I64)
    excess = build.binary("and", address, build.binary("or", veto, align - 1))
    streamed = Instruction("stream", operands=list(store.operands), align=align)
    plain = store.copy(store.operands)

    def only(inst: Instruction) -> list[Value]:
        build.append(inst)
        return []

    build.either(build.icmp("eq", excess, 0), lambda: only(streamed), lambda: only(plain))
    return plain
