"""Vectorize a math function once and call it, where a kernel has too many calls to inline them.

LLVM's time follows the length of the code, and `pow` on a `float16` is a thousand instructions.
"""

import re
from collections import Counter

from weftcl.compiler import builtins
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import LANE, Tile
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.vectorize.linearize import linearize
from weftcl.compiler.cpu.vectorize.plan_accesses import plan_accesses
from weftcl.compiler.cpu.vectorize.widen import WIDE_SUFFIX, widen
from weftcl.compiler.cpu.vectorize.widen.lane_by_lane import IN_TURN, define_turns
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import clone_function
from weftcl.compiler.ir.types import I32, vector
from weftcl.compiler.ir.values import Function, Module, Parameter, Value
from weftcl.compiler.lower.normalize_loops import normalize_loops

_CALL = re.compile(r"call [^@\n]*@_Z(\d+)(\w+)\(")
_FIRST_ARGUMENT = re.compile(r"(?:Dv(\d+)_)?(f|d|Dh)")


def choose_outlined(text: str, most_inlined: int) -> list[str]:
    """The library's scalar cores to keep as functions: if calls are many, the repeated ones."""
    calls: Counter[str] = Counter()
    for length, mangled in _CALL.findall(text):
        if argument := _FIRST_ARGUMENT.match(mangled, int(length)):
            type = "double" if argument[2] == "d" else "float"
            calls[f"__weft_math_{mangled[: int(length)]}_{type}"] += int(argument[1] or 1)
    if calls.total() <= most_inlined:
        return []
    cores = {name: count for name, count in calls.items() if builtins.defines(name)}
    if sum(cores.values()) <= most_inlined:
        return []
    return [name for name, count in cores.items() if count > 1]


def mark_pure(function: Function, outlined: list[str]) -> None:
    """The cores are safe on any input, so lanes that are switched off may run them."""
    for inst in function.instructions():
        if inst.op == "call" and inst.detail in outlined:
            inst.flags = "pure"


def define_wide_functions(module: Module, width: int, machine: Machine) -> None:
    """Define each function that widened code calls with vectors."""
    pending = list(module.functions.values())
    while pending:
        for inst in pending.pop().instructions():
            if inst.detail.endswith(WIDE_SUFFIX) and inst.detail not in module.functions:
                scalar = module.functions[inst.detail.removesuffix(WIDE_SUFFIX)]
                pending.append(_widened(clone_function(scalar), Tile(width), machine))
                module.functions[inst.detail] = pending[-1]
            elif IN_TURN in inst.detail and inst.detail not in module.functions:
                module.functions[inst.detail] = define_turns(inst, width, machine)


def _widened(function: Function, tile: Tile, machine: Machine) -> Function:
    sources: dict[Value, int] = dict.fromkeys(function.parameters, LANE)
    graph = normalize_loops(function)
    linearize(function, graph, Divergence(graph, sources), LANE)
    plan_accesses(function, Divergence(Graph(function), sources), Value(I32), tile, large=False)

    parameters = [Parameter(vector(each.type, tile.width)) for each in function.parameters]
    name, type = function.name + WIDE_SUFFIX, vector(function.result, tile.width)
    build = Builder(Function(name, type, parameters, attributes="noinline"))
    bindings: dict[Value, list[Value]] = {
        scalar: [build.freeze(wide)]
        for scalar, wide in zip(function.parameters, parameters, strict=True)
    }
    result = widen(build, function, tile, Divergence(Graph(function), sources), bindings, machine)
    assert result is not None
    build.ret(result if result.type is type else build.splat(result, tile.width))
    return build.function
