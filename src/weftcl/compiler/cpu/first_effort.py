"""The effort for a kernel's first code, by the work of the launch that waits for it.

Vectors make a compile about three times as long, which a brief launch repays only if many follow.
That is likely in a program with few kernels, and less so with each further one.
"""

import math

from weftcl.compiler.analysis.calls import frame_bytes
from weftcl.compiler.analysis.duration import estimate_duration
from weftcl.compiler.analysis.ranges import Range
from weftcl.compiler.cpu.lowering import Lowered
from weftcl.compiler.ir.values import Value, signed
from weftcl.compiler.llvm.module import Module
from weftcl.compiler.llvm.promises import possible_answers
from weftcl.protocol.kernel import Demand, EffortLevel, Kernel, Variant

_FEW_ITEMS, _FEW_LOOPING_ITEMS = 4096, 256
_SCALAR_RUNS_PER_KERNEL, _MOST_SCALAR_RUNS = 10_000, 300_000
"""How many instructions a launch may run for each one that is compiled."""
_MOST_UNOPTIMIZED_RUNS = 1000
"""Unoptimized code saves only milliseconds, and many small kernels run hundreds of times."""
_FIXED_INSTRUCTIONS = 100
"""The loops around a kernel take as long to compile as this many of its own."""
_FEWEST_GROUPS, _SMALL_GROUP = 8, 32
"""With fewer, a launch that outlasts a guess could not change to better code midway."""


def likely_effort(launch: Variant, module: Module) -> EffortLevel:
    """For the steps that come before any estimate. If it is too low, they are done again."""
    most_items = _FEW_LOOPING_ITEMS if "!llvm.loop" in module.text else _FEW_ITEMS
    is_small = launch.global_size and math.prod(launch.global_size) <= most_items
    return "least" if is_small else "normal"


def earned_effort(lowered: Lowered, kernel: Kernel, demand: Demand) -> EffortLevel:
    launch = demand.launch
    if not launch.global_size:
        return "normal"
    items, group = math.prod(launch.global_size), math.prod(launch.local_size or ())
    duration = estimate_duration(lowered.function, lowered.module, _known(lowered, kernel, launch))
    if duration.is_guess and items < _FEWEST_GROUPS * max(_SMALL_GROUP, group):
        return "normal"
    runs = items * duration.instructions // (_FIXED_INSTRUCTIONS + duration.size)
    if runs <= _MOST_UNOPTIMIZED_RUNS and items <= _FEW_ITEMS and not duration.is_guess:
        return "least"
    is_brief = runs <= min(_SCALAR_RUNS_PER_KERNEL * demand.kernels, _MOST_SCALAR_RUNS)
    return "low" if is_brief else "normal"


def shows_haste(lowered: Lowered) -> bool:
    """Whether it has calls or private arrays, which more inlining and unrolling may remove."""
    return bool(lowered.callees or frame_bytes(lowered.function))


def _known(lowered: Lowered, kernel: Kernel, launch: Variant) -> dict[Value, Range]:
    answers = possible_answers(kernel, launch._replace(zero_offset=True))
    known: dict[Value, Range] = {
        parameter: answers[f"weft.{'global_id' if query == 'group_start' else query}.{dim}"]
        for (query, dim), parameter in lowered.inputs.queries.items()
    }
    integers = dict(launch.integers)
    for index, argument in enumerate(kernel.arguments):
        if argument.is_integer and index in integers:
            parameter = lowered.function.parameters[index]
            number = signed(integers[index], parameter.type.bits)
            known[parameter] = Range(number, number)
    return known
