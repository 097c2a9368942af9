"""Find program-scope variables through the launch block.

Needs: the variables gathered into the one external `BLOCK`, as llvm/variables.py leaves them.
Leaves: no reference to it, and a call for the launch's pointer at the start of the kernel.
"""

from weftcl.compiler.ir.types import GLOBAL, I32, pointer
from weftcl.compiler.ir.values import Function, Instruction, Module, constant
from weftcl.compiler.llvm.symbols import BLOCK
from weftcl.protocol import launch


def launch_pointer(offset: int) -> Instruction:
    """The call that gives a pointer in the launch's header."""
    arguments = [constant(I32, offset)]
    return Instruction("call", pointer(GLOBAL), arguments, "__weft_launch_pointer", "pure")


def place_variables(function: Function, module: Module) -> None:
    if block := module.globals.pop(BLOCK, None):
        address = launch_pointer(launch.PROGRAM_VARIABLES)
        function.blocks[0].instructions.insert(0, address)
        function.replace({block: address})
