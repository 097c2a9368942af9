"""Align by hand the private and local variables that ask for more than the arena has."""

from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import I8, I64, LOCAL, ArrayType, space_of
from weftcl.compiler.ir.values import Block, Function, Global, Instruction, Module, Value

_ARENA_ALIGN = 128


def align_variables(function: Function, module: Module) -> bool:
    used = (value for inst in function.instructions() for value in inst.operands)
    variables = [
        value
        for value in dict.fromkeys(used)
        if (isinstance(value, Global) and space_of(value.type) == LOCAL)
        or (isinstance(value, Instruction) and value.op == "alloca")
        if value.align > _ARENA_ALIGN
    ]
    build, aligned = Builder(function, Block()), dict[Value, Value]()
    for variable in variables:
        padded: Value
        if isinstance(variable, Global):
            type = ArrayType(I8, variable.value_type.size + variable.align)
            padded = Global(variable.type, variable.text, type, _ARENA_ALIGN, False, "")
            module.globals[variable.text] = padded
        else:
            padded = build.append(variable.copy([]))
            padded.numbers, padded.align = (variable.numbers[0] + variable.align,), _ARENA_ALIGN
        excess = build.mul(build.cast("ptrtoint", padded, I64), -1)
        aligned[variable] = build.gep(padded, build.binary("and", excess, variable.align - 1))
    function.blocks[0].instructions[:0] = build.block.instructions
    function.replace(aligned)
    return bool(variables)
