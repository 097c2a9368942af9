"""Make the functions that were not inlined depend on nothing but their arguments.

What one of them asks about its launch, such as an id or the address of a variable, becomes a
further parameter. Only the kernel then asks, and only the kernel needs its answers bound.
"""

from weftcl.compiler.analysis.calls import callees_first
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import I1, I64, LOCAL, VOID, space_of
from weftcl.compiler.ir.values import (
    Function,
    Global,
    Instruction,
    Module,
    Parameter,
    Value,
    constant,
)
from weftcl.compiler.llvm.symbols import BLOCK

_QUERIES = ("weft.", "__weft_work_dim", "__weft_launch_pointer")

_Context = dict[object, tuple[Value, Parameter]]
"""A query or a variable, and the parameter that stands for it."""


def pass_context(kernel: Function, module: Module) -> bool:
    *callees, _ = callees_first(kernel, module)
    contexts: dict[str, _Context] = {}
    for function in callees:
        _supply(function, contexts)
        contexts[function.name] = _to_parameters(function)
        _copy_structs(function)
    _supply(kernel, contexts)
    return bool(callees)


def _supply(caller: Function, contexts: dict[str, _Context]) -> None:
    def expand(build: Builder, inst: Instruction) -> None:
        if inst.op == "call":
            for needed, _ in contexts.get(inst.detail, {}).values():
                if isinstance(needed, Instruction):
                    needed = build.append(needed.copy(needed.operands))
                inst.operands.append(needed)

    if any(contexts.values()):
        rewrite(caller, expand)


def _to_parameters(function: Function) -> _Context:
    context: _Context = {}
    replacements: dict[Value, Value] = {}

    def replace(value: Value, key: object) -> None:
        replacements[value] = context.setdefault(key, (value, Parameter(value.type)))[1]

    for inst in function.instructions():
        if inst.flags == "pure" and inst.detail.startswith(_QUERIES):
            replace(inst, (inst.detail, *inst.operands))
        for operand in inst.operands:
            if isinstance(operand, Global) and (
                operand.text == BLOCK or space_of(operand.type) == LOCAL
            ):
                replace(operand, operand)
    function.replace(replacements)
    function.parameters += [parameter for _, parameter in context.values()]
    return context


def _copy_structs(function: Function) -> None:
    """A struct that is passed by value arrives as a pointer to the caller's."""
    for index, parameter in enumerate(function.parameters):
        if parameter.byval:
            size, align = parameter.byval.size, parameter.align or 1
            original = function.parameters[index] = Parameter(parameter.type)
            copy = Instruction("alloca", parameter.type, numbers=(size,), align=align)
            operands = [copy, original, constant(I64, size), constant(I1, 0)]
            move = Instruction("call", VOID, operands, "llvm.memcpy", align=align)
            function.blocks[0].instructions[:0] = [copy, move]
            function.replace({parameter: copy})
