"""Write a kernel for an entry point: it calls the entry's function, and describes its arguments."""

import re

from weftcl.compiler.frontend.spirv.binary import EntryPoint, InvalidModule, Malformed
from weftcl.compiler.frontend.spirv.body import Output
from weftcl.compiler.frontend.spirv.function import Signature
from weftcl.compiler.frontend.spirv.spelling import c_name, plain, quoted
from weftcl.compiler.frontend.spirv.types import Type
from weftcl.compiler.ir.types import CONSTANT, GENERIC, GLOBAL, PRIVATE
from weftcl.protocol.tuples import NamedTuple

_HINTED_TYPES = ("i8", "i16", "i32", "i64", "half", "float", "double")
_SIZES = {
    "LocalSize": "reqd_work_group_size",
    "LocalSizeHint": "work_group_size_hint",
    "SubgroupSize": "intel_reqd_sub_group_size",
}
_QUALIFIERS = {"NoWrite": "const", "NoAlias": "restrict", "Volatile": "volatile"}
_TYPE_NAMES = re.compile(r"((?:[^,<]|<[^<>]*>)*),")
_RESERVED = ("llvm.", "weft.", "__weft_")


class _Argument(NamedTuple):
    """The fields are named as clang's `kernel_arg_` nodes."""

    addr_space: int
    access_qual: str
    type: str
    base_type: str
    type_qual: str
    name: str


def write_kernel(output: Output, entry: EntryPoint, recorded_types: str) -> str:
    """`recorded_types` lists the arguments' types as the source had them, if that is known."""
    if plain(entry.name) != entry.name or not entry.name or entry.name.startswith(_RESERVED):
        raise InvalidModule(f"has a kernel named {entry.name!r}, which is no name of a function")
    try:
        return _write(output, entry, _TYPE_NAMES.findall(recorded_types))
    except (Malformed, LookupError, ValueError) as fault:
        cause = fault if isinstance(fault, Malformed) else "it is declared wrongly"
        raise InvalidModule(f"has a bad kernel '{entry.name}': {cause}") from None


def _write(output: Output, entry: EntryPoint, type_names: list[str]) -> str:
    signature = Signature(output, entry.function)
    signature.result.require("void")
    declared, passed, code, arguments = [], [], [], []
    for index, (id, type) in enumerate(signature.parameters.items()):
        spelled, given = signature.spelled[index], f"%a{index}"
        conversion = ""
        if type.kind in ("struct", "array"):  # The launch block holds these, as for clang's.
            spelled = f"ptr byval({type}) align {type.llvm.align}"
            conversion = f"load {type}, ptr {given}"
        elif type.kind == "bool":
            spelled, conversion = "i8", f"icmp ne i8 {given}, 0"
        elif type.kind == "pointer" and type.space == GENERIC:
            spelled = "ptr addrspace(1)"
            conversion = f"addrspacecast {spelled} {given} to {type}"
        declared.append(f"{spelled} {given}")
        passed.append(f"%converted{index}" if conversion else given)
        code += [f"  {passed[-1]} = {conversion}"] if conversion else []
        arguments.append(_describe(output, id, type, index))
    if len(type_names) == len(arguments):
        arguments = [a._replace(type=name) for a, name in zip(arguments, type_names, strict=True)]
    nodes = [
        f"!kernel_arg_{field} {_node(output, [argument[column] for argument in arguments])}"
        for column, field in enumerate(_Argument._fields)
    ]
    header = (
        f"define spir_kernel void @{quoted(entry.name)}({', '.join(declared)}) convergent nounwind"
        f' "uniform-work-group-size"="false" {" ".join([*nodes, *_modes(output, entry)])} {{'
    )
    return "\n".join([header, *code, f"  {signature.call(passed)}", "  ret void", "}"])


def _describe(output: Output, id: int, type: Type, index: int) -> _Argument:
    binary = output.declarations.binary
    name, decorations = plain(binary.names.get(id, "")) or f"arg{index}", binary.decorations[id]
    space, access, qualifiers = PRIVATE, "none", []
    if type.kind == "pointer" and "ByVal" in decorations:
        type_name = _type_name(output, type.pointee).rstrip("*")
        if type.space != PRIVATE:
            raise Malformed(f"argument {index} is passed by value, but not in private memory")
    elif type.kind == "pointer":
        type_name, space = _type_name(output, type), GLOBAL if type.space == GENERIC else type.space
        qualifiers = [word for key, word in _QUALIFIERS.items() if key in decorations]
        qualifiers = ["const", *qualifiers] if space == CONSTANT else qualifiers
        if space == PRIVATE:
            raise Malformed(f"argument {index} points to private memory")
    elif type.kind == "image" and type.image:
        type_name, space, access = f"image{type.image.shape}_t", GLOBAL, type.image.access
    elif type.kind == "sampler":
        type_name = "sampler_t"
    else:
        type.require("bool", "int", "float", "vector", "array", "struct")
        type_name = _type_name(output, type)
    return _Argument(space, access, type_name, type_name, " ".join(dict.fromkeys(qualifiers)), name)


def _type_name(output: Output, type: Type) -> str:
    if type.kind == "pointer":
        return (
            "void*" if type.pointee.kind == "pointer" else _type_name(output, type.pointee)
        ) + "*"
    if type.scalar.kind in ("int", "float"):
        return c_name(type)
    if type.kind == "struct":
        name = output.declarations.binary.names.get(type.id, "")
        return "struct " + plain(name.removeprefix("struct.")) if name else "struct"
    return "bool" if type.kind == "bool" else "void"


def _modes(output: Output, entry: EntryPoint) -> list[str]:
    nodes = []
    for mode, operands in output.declarations.binary.modes[entry.function].items():
        if mode.endswith("Id"):
            mode, operands = mode[:-2], [output.declarations.number(id) for id in operands]
        if mode in _SIZES:
            count = 1 if mode == "SubgroupSize" else 3
            if len(operands) != count or not all(0 < size < 2**31 for size in operands):
                raise Malformed(f"its {mode} is {operands}")
            nodes.append(f"!{_SIZES[mode]} {_node(output, list(operands))}")
        elif mode == "VecTypeHint":
            count, type = operands[0] >> 16, _HINTED_TYPES[operands[0] & 0xFFFF]
            type = f"<{count} x {type}>" if count > 1 else type
            nodes.append("!vec_type_hint " + output.metadata.node(f"!{{{type} undef, i32 1}}"))
        elif mode in ("Initializer", "Finalizer"):
            raise Malformed("initializers and finalizers of a module are not supported")
    return nodes


def _node(output: Output, items: list[int | str]) -> str:
    spelled = (f"i32 {item}" if isinstance(item, int) else f"!{quoted(item)}" for item in items)
    return output.metadata.node(f"!{{{', '.join(spelled)}}}")
