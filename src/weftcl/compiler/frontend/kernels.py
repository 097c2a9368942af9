"""Describe a module's kernels to the driver."""

from collections.abc import Iterator
from itertools import islice

from weftcl.compiler.errors import BuildError
from weftcl.compiler.ir.types import (
    I32,
    I64,
    LOCAL,
    ArrayType,
    IntType,
    StructType,
    Type,
    VectorType,
    round_up,
    space_of,
)
from weftcl.compiler.ir.values import Function, Parameter
from weftcl.compiler.llvm.outline import IMAGE_TYPES, Outline
from weftcl.compiler.llvm.strings import unescape
from weftcl.protocol import launch
from weftcl.protocol.kernel import Argument, ArgumentKind, Kernel

_POINTER_KINDS: dict[int, ArgumentKind] = {1: "global", 2: "constant", 3: "local"}
_INTEGER_NAMES = {"i8": "char", "i16": "short", "i32": "int", "i64": "long"}
_BLOCK_ALIGN = 128
_MAX_ELEMENTS = 8
_MAX_INTEGER_WORDS = 32
"""Of one argument. Each launch compares them with what its variant was made for."""


def describe(outline: Outline, name: str) -> Kernel:
    symbol = outline.kernels[name]
    function = outline.functions[symbol]
    reached = outline.reachable([symbol])
    arguments = _arguments(outline, function)
    end = arguments[-1].offset + arguments[-1].size if arguments else launch.HEADER_BYTES
    required = outline.attached_items(function, "reqd_work_group_size")
    return Kernel(
        name,
        arguments,
        launch_bytes=round_up(end, 8),
        attributes=_attributes(outline, function),
        required_local_size=(required[0], required[1], required[2]) if required else None,
        local_bytes=_local_bytes(outline, reached),
        private_bytes=_private_bytes(outline, reached),
        uniform_groups='"uniform-work-group-size"="false"' not in function.attributes,
        sub_group_size=next(iter(outline.attached_items(function, "intel_reqd_sub_group_size")), 0),
    )


def _arguments(outline: Outline, function: Function) -> tuple[Argument, ...]:
    columns = ("name", "addr_space", "access_qual", "type", "base_type", "type_qual")
    blanks = [""] * len(function.parameters)  # SPIR need not name its arguments.
    facts = [
        outline.attached_items(function, f"kernel_arg_{column}") or blanks for column in columns
    ]
    arguments, end = [], launch.HEADER_BYTES
    for parameter, *row in zip(function.parameters, *facts, strict=True):
        name, space, access, type_name, base_type, qualifiers = row
        kind = _kind(space, base_type)
        size, align = _slot(kind, parameter)
        if "pipe" in qualifiers or base_type == "queue_t" or align > _BLOCK_ALIGN:
            raise BuildError(
                f"error: argument '{name}' of kernel '{unescape(function.name)}' is a pipe, a queue"
                f" or aligned to more than {_BLOCK_ALIGN} bytes; none of these is supported"
            )
        offset = round_up(end, align)
        end = offset + size
        is_integer = kind == "value" and isinstance(parameter.type, IntType)
        is_compound = kind == "value" and not is_integer
        words = _integer_words(parameter.byval or parameter.type, 0) if is_compound else ()
        fixable = is_integer, tuple(islice(words, _MAX_INTEGER_WORDS))
        described = type_name, tuple(qualifiers.split()), access, *fixable
        arguments.append(Argument(name, kind, offset, size, *described))
    return tuple(arguments)


def _kind(space: int, base_type: str) -> ArgumentKind:
    if base_type in IMAGE_TYPES:
        return "image"
    return "sampler" if base_type == "sampler_t" else _POINTER_KINDS.get(space, "value")


def _slot(kind: ArgumentKind, parameter: Parameter) -> tuple[int, int]:
    """Size and alignment."""
    if kind != "value":
        return launch.IMAGE_BYTES if kind == "image" else 8, 8
    type = parameter.byval or parameter.type
    return type.size, max(
        type.align, parameter.align, launch.STRUCT_ALIGN if parameter.byval else 1
    )


def _integer_words(type: Type, start: int) -> Iterator[int]:
    if isinstance(type, StructType):
        for field, offset in zip(type.fields, type.offsets, strict=True):
            yield from _integer_words(field, start + offset)
    elif isinstance(type, ArrayType | VectorType):
        # A longer array is data, which is read by index and not folded.
        for n in range(type.count if type.count <= _MAX_ELEMENTS else 0):
            yield from _integer_words(type.element, start + n * type.element.size)
    elif type in (I32, I64):
        yield from range(start, start + type.size, I32.size)


def _attributes(outline: Outline, function: Function) -> str:
    """As CL_KERNEL_ATTRIBUTES gives them."""
    words = [
        f"{name}({','.join(map(str, sizes))})"
        for name in ("reqd_work_group_size", "work_group_size_hint", "intel_reqd_sub_group_size")
        if (sizes := outline.attached_items(function, name))
    ]
    if hint := outline.hinted_type(function):
        count, element, is_signed = hint
        sign = "u" if element in _INTEGER_NAMES and not is_signed else ""
        words.append(f"vec_type_hint({sign}{_INTEGER_NAMES.get(element, element)}{count})")
    return " ".join(words)


def _local_bytes(outline: Outline, reached: list[str]) -> int:
    variables = filter(None, map(outline.module.globals.get, reached))
    return sum(each.value_type.size for each in variables if space_of(each.type) == LOCAL)


def _private_bytes(outline: Outline, reached: list[str]) -> int:
    """Along the chain of calls that needs most."""
    deepest: dict[str, int] = {}
    for symbol in reached:
        if function := outline.functions.get(symbol):
            below = (deepest.get(callee, 0) for callee in outline.references[symbol])
            deepest[symbol] = outline.frame_bytes(function) + max(below, default=0)
    return deepest[reached[-1]]
