"""Define the functions that widened code calls: each runs a whole vector of work-items.

A function gets one version for each choice of the arguments that differ between lanes, or that
point to interleaved memory. Unless it is pure, its last parameter is the mask of the lanes that
call it.
"""

from weftcl.compiler.analysis.cached import Analyses
from weftcl.compiler.analysis.lanes import LANE, Position, PrivateLayout, Tile
from weftcl.compiler.cpu.groups.place_private import place_private
from weftcl.compiler.cpu.plan import Setting
from weftcl.compiler.cpu.tune.narrow_products import narrow_products
from weftcl.compiler.cpu.vectorize.expand_division import expand_division
from weftcl.compiler.cpu.vectorize.linearize import linearize
from weftcl.compiler.cpu.vectorize.plan_accesses import plan_accesses
from weftcl.compiler.cpu.vectorize.scalarize import scalarize
from weftcl.compiler.cpu.vectorize.split_inductions import split_inductions
from weftcl.compiler.cpu.vectorize.widen import WIDE, widen
from weftcl.compiler.cpu.vectorize.widen.lane_by_lane import IN_TURN, define_turns
from weftcl.compiler.cpu.vectorize.widen.vectors import Vectors
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.edges import clone_function
from weftcl.compiler.ir.types import I1, I32, VOID, VectorType
from weftcl.compiler.ir.values import (
    Block,
    Function,
    Instruction,
    Module,
    Parameter,
    Value,
    undefined,
)
from weftcl.compiler.lower.expand_block_moves import expand_block_moves
from weftcl.compiler.lower.normalize_loops import normalize_loops
from weftcl.compiler.pipeline import PassRunner


def define_wide_functions(
    root: Function, module: Module, setting: Setting, passes: PassRunner
) -> None:
    pending = [root]
    while pending:
        for call in pending.pop().instructions():
            if call.detail in module.functions:
                continue
            if WIDE in call.detail:
                scalar = module.functions[call.detail.rpartition(WIDE)[0]]
                pending.append(_widened(call, scalar, setting, passes))
                module.functions[call.detail] = pending[-1]
            elif IN_TURN in call.detail:
                module.functions[call.detail] = define_turns(call, setting.width, setting.machine)


def _widened(call: Instruction, scalar: Function, setting: Setting, passes: PassRunner) -> Function:
    tile, machine = Tile(setting.width), setting.machine
    function, position, layout = clone_function(scalar), Position.create(I32), PrivateLayout()
    passes.run(_take_elements, function, call.flags != "pure")
    sources: dict[Value, int] = {position.lane: LANE}
    for parameter, argument in zip(function.parameters, call.operands, strict=True):
        sources[parameter] = LANE if isinstance(argument.type, VectorType) else 0
    facts = Analyses(function, sources, position.lane, 64 if setting.large else 32)
    passes.run(expand_block_moves, function)
    passes.run(normalize_loops, function)
    passes.optimize(split_inductions, function, facts.graph, facts.divergence(LANE))
    passes.run(scalarize, function)
    if machine.is_x86:
        passes.optimize(narrow_products, function)
    passes.run(
        place_private, function, position, tile.width, layout, setting.parameter_uses, call.numbers
    )
    passes.optimize(expand_division, function, facts.divergence(LANE), machine)
    passes.run(linearize, function, facts.graph, facts.divergence(LANE), LANE)
    passes.run(plan_accesses, function, facts.addresses(), tile, machine)

    parameters = [Parameter(argument.type) for argument in call.operands]
    build = Builder(Function(call.detail, call.type, parameters, attributes="noinline"))
    vectors, divergence = Vectors(build, tile.width, machine), facts.divergence()
    bindings: dict[Value, list[Value]] = {
        own: [build.freeze(wide)] for own, wide in zip(function.parameters, parameters, strict=True)
    }
    bindings[position.lane] = [vectors.steps(I32)]
    bindings[position.memory] = [build.alloca(layout.item_bytes * tile.width, 128)]
    results = [
        result if isinstance(result.type, VectorType) else vectors.splat(result)
        for result in widen(build, function, tile, divergence, bindings, machine)
    ]
    if not results and call.type is not VOID:  # It never returns.
        results = [undefined(call.type)]
    build.ret(*([vectors.struct(results)] if len(results) > 1 else results))
    return build.function


def _take_elements(function: Function, is_masked: bool) -> None:
    """Give a function the parameters of a scalarized call, and a mask under which it runs."""
    body, build = function.blocks[0], Builder(function, Block())
    parameters: list[Parameter] = []
    packed: dict[Value, Value] = {}
    for whole in function.parameters:
        if isinstance(whole.type, VectorType):
            elements = [Parameter(whole.type.element) for _ in range(whole.type.count)]
            parameters += elements
            packed[whole] = build.pack(elements)
        else:
            parameters.append(whole)
    function.replace(packed)
    function.blocks.insert(0, build.block)
    function.parameters = parameters
    if not is_masked:
        build.jump(body)
        return
    parameters.append(Parameter(I1))
    idle = Builder(function)
    idle.ret(*([] if function.result is VOID else [undefined(function.result)]))
    build.branch(parameters[-1], body, idle.block)
