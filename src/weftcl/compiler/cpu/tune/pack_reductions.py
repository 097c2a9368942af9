"""Do a work-item's integer reductions over neighbouring elements in vectors.

This is for scalar code. LLVM's own search for them is left out of first code and of interleaved
work-items, and fails where some of the loads have been hoisted out of a loop.
"""

import functools

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.reductions import (
    Pack,
    Reduction,
    Reductions,
    operands_of,
    operation_of,
)
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.types import vector
from weftcl.compiler.ir.values import FALSE, Constant, Function, Instruction, Value, constant_vector
from weftcl.compiler.lower.simplify import remove_dead_code

_Vectors = dict[tuple[Value, ...], Value]


def pack_reductions(function: Function, graph: Graph, addresses: Addresses) -> bool:
    """Return whether anything changed."""
    reductions = Reductions(graph, addresses)
    if not reductions.found:
        return False
    by_result = {each.links[0]: each for each in reductions.found}
    order = {inst: n for n, inst in enumerate(graph.instructions())}
    by_last: dict[Instruction, list[Pack]] = {}
    for pack in reductions.packs:
        by_last.setdefault(max(pack, key=order.__getitem__), []).append(pack)
    vectors: _Vectors = {}

    def expand(build: Builder, inst: Instruction) -> Value | None:
        for pack in by_last.get(inst, ()):
            vectors[pack] = _widen(build, pack, vectors)
        return _reduce(build, by_result[inst], vectors) if inst in by_result else None

    function.blocks = list(graph.order)  # A vector must be built before its uses are.
    rewrite(function, expand)
    remove_dead_code(function)
    return True


def _widen(build: Builder, pack: Pack, vectors: _Vectors) -> Value:
    first, type = pack[0], vector(pack[0].type, len(pack))
    if first.op == "load":
        return build.load(type, first.operands[0], first.align)
    operands = [_vector_of(build, values, vectors) for values in operands_of(pack)]
    if first.calls("llvm.abs"):
        operands.append(FALSE)
    flags = first.flags if all(inst.flags == first.flags for inst in pack) else ""
    return build.append(Instruction(first.op, type, operands, first.detail, flags))


def _vector_of(build: Builder, values: tuple[Value, ...], vectors: _Vectors) -> Value:
    if len(set(values)) == 1:
        return build.splat(values[0], len(values))
    constants = [value for value in values if isinstance(value, Constant)]
    return constant_vector(constants) if constants else vectors[values]


def _reduce(build: Builder, reduction: Reduction, vectors: _Vectors) -> Value:
    operation = operation_of(reduction.links[0]).removeprefix("llvm.")
    join = build.extreme if reduction.links[0].op == "call" else build.binary
    combine = functools.partial(join, operation)
    by_length: dict[int, list[Value]] = {}
    for pack in reduction.packed:
        by_length.setdefault(len(pack), []).append(vectors[pack])
    totals = [build.reduce(operation, functools.reduce(combine, v)) for v in by_length.values()]
    return functools.reduce(combine, [*totals, *reduction.single])
