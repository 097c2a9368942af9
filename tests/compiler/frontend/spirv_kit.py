"""Make SPIR-V modules, from OpenCL C or from a terse assembly, and programs of them."""

import shlex
from array import array

import pyopencl as cl

from tests.driver.raw import call
from weftcl.compiler import operations
from weftcl.compiler.builtins import EXTENSIONS_HEADER, HEADER
from weftcl.compiler.frontend.spirv.grammar import OPCODE_OF
from weftcl.compiler.llvm import toolchain
from weftcl.protocol.spirv import MAGIC

_EXTENSIONS = (
    "SPV_INTEL_subgroups SPV_KHR_uniform_group_instructions SPV_KHR_subgroup_rotate "
    "SPV_KHR_integer_dot_product SPV_KHR_bit_instructions SPV_KHR_expect_assume "
    "SPV_EXT_shader_atomic_float_add SPV_EXT_shader_atomic_float_min_max SPV_KHR_shader_clock"
)
_ID_FIRST = ("Type", "Label", "String", "ExtInstImport", "DecorationGroup")
_FRAME = """
Capability 4; Capability 6; %std = ExtInstImport OpenCL.std; MemoryModel 2 2
EntryPoint 6 %k k; Decorate %ids 11 28
%void = TypeVoid; %bool = TypeBool; %char = TypeInt 8 0; %int = TypeInt 32 0; %long = TypeInt 64 0
%float = TypeFloat 32; %long3 = TypeVector %long 3; %ids_type = TypePointer 1 %long3
%int_global = TypePointer 5 %int; %kernel = TypeFunction %void %int_global
%0 = Constant %int 0; %1 = Constant %int 1; %2 = Constant %int 2; %3 = Constant %int 3
%ids = Variable %ids_type 1
{declarations}
%k = Function %void 0 %kernel; %out = FunctionParameter %int_global; %start = Label
%id3 = Load %long3 %ids; %id = CompositeExtract %long %id3 0; %i = UConvert %int %id
{code}
%own = PtrAccessChain %int_global %out %id; Store %own %result; Return; FunctionEnd
"""


def from_source(source, *flags):
    """What the pinned clang makes of OpenCL C 3.0."""
    arguments = [
        *("-cc1", "-triple", "spirv64-unknown-unknown", "-x", "cl", "-cl-std=CL3.0", "-w"),
        *("-fdeclare-opencl-builtins", "-include", HEADER, "-include", EXTENSIONS_HEADER),
        *("-Dcl_khr_work_group_uniform_arithmetic", "-relaxed-aliasing", "-mllvm"),
        "--spirv-ext=" + ",".join(f"+{name}" for name in _EXTENSIONS.split()),
    ]
    return toolchain.pipe([*arguments, *flags, "-emit-obj", "-o", "-", "-"], source.encode())


def assemble(text, version=(1, 4)):
    """Instructions end at a line's end or a semicolon. Operands are %ids, numbers and strings."""
    ids, words = {}, []
    for line in text.replace(";", "\n").splitlines():
        if not (tokens := shlex.split(line)):
            continue
        if tokens[1:2] == ["="]:
            result, _, *tokens = tokens
            tokens.insert(1 if tokens[0].startswith(_ID_FIRST) else 2, result)
        operands = []
        for token in tokens[1:]:
            if token[0] == "%":
                operands.append(ids.setdefault(token, len(ids) + 1))
            elif token.lstrip("-").isdigit():
                operands.append(int(token) % 2**32)
            else:
                operands += array("I", token.encode() + bytes(4 - len(token.encode()) % 4))
        opcode = OPCODE_OF[tokens[0]] if tokens[0] in OPCODE_OF else int(tokens[0])
        words += [len(operands) + 1 << 16 | opcode, *operands]
    header = [MAGIC, version[0] << 16 | version[1] << 8, 0, len(ids) + 1, 0]
    return array("I", header + words).tobytes()


def one_kernel(code, declarations=""):
    """A module whose kernel `k` has its id in `%i`, and stores `%result` at `out[i]`."""
    return assemble(_FRAME.format(code=code, declarations=declarations))


def executable(module, constants=()):
    """The compiler's description of a module's program."""
    imported = operations.import_spirv(module, constants)[0]
    return operations.link([imported.bitcode], "executable", False)[0]


def program(context, module, constants=()):
    made = cl._cl._create_program_with_il(context, module)
    for id, value in constants:
        call("clSetProgramSpecializationConstant", made, id, len(value), value)
    return cl.Program(made).build()


def compiled(context, module):
    return cl.Program(cl._cl._create_program_with_il(context, module)).compile()
