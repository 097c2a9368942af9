"""A variant's promises as LLVM text, for `prepare` to add to a module."""

import re
from collections.abc import Mapping

from weftcl.compiler.analysis.ranges import Range
from weftcl.compiler.ir.parse import parse
from weftcl.compiler.ir.types import IntType, PointerType
from weftcl.compiler.ir.values import Parameter, constant
from weftcl.compiler.llvm.aliasing import let_escape
from weftcl.protocol import launch
from weftcl.protocol.kernel import Kernel, Variant

ENTRY = "weft.entry"
QUERIES = (
    *("global_id", "local_id", "group_id", "global_size"),
    *("local_size", "enqueued_local_size", "group_count", "global_offset"),
)
_IMAGE_ORDER, _IMAGE_TYPE = launch.IMAGE_BYTES - 8, launch.IMAGE_BYTES - 4
_CONSTANT = "nounwind willreturn speculatable memory(none)"


def entry_function(text: str, kernel: Kernel, variant: Variant, is_shared: bool) -> str:
    """A function with the kernel's parameters that calls it.

    Images, and structs passed by value, are pointers to their slots in the launch block.
    `is_shared` says that work-items may see each other's writes.
    """
    symbol, signature = _find_header(text, kernel.name)
    types = "\n".join(re.findall(r"\n(%.* = type .*)", text))
    (callee,) = parse(f"{types}\n{signature}\n}}\n").functions.values()
    integers, samplers = dict(variant.integers), dict(variant.samplers)
    formats = {
        index: {_IMAGE_ORDER: order, _IMAGE_TYPE: type}
        for index, order, type in variant.image_formats
    }
    declared, passed, body = [], [], []
    for index, parameter in enumerate(callee.parameters):
        argument, type, value = kernel.arguments[index], parameter.type.text, f"%a{index}"
        attributes = ""
        if parameter.byval or argument.kind == "image":
            align = max(parameter.align, launch.STRUCT_ALIGN)
            attributes = f"noalias readonly align {align} dereferenceable({argument.size})"
        elif argument.kind == "local" or (
            argument.kind in ("global", "constant") and (variant.disjoint or parameter.is_unaliased)
        ):
            attributes = "noalias"
            body += [let_escape(type, value)] if is_shared else []
        declared.append(f"{type} {attributes} {value}")
        keys = {at: index + at * launch.WORD_INDEX_STEP for at in argument.integer_words}
        words = formats.get(index) or {at: integers[k] for at, k in keys.items() if k in integers}
        if words:
            body.append(_with_words(value, parameter, argument.size, words))
            value += ".fixed"
        elif index in integers and isinstance(parameter.type, IntType):
            value = constant(parameter.type, integers[index]).text
        elif index in samplers:
            value = f"inttoptr (i64 {samplers[index]} to {type})"
        if parameter.byval:
            type += f" byval({parameter.byval.text}) align {parameter.align or 1}"
        passed.append(f"{type} {value}")
    body.append(f"call void {symbol}({', '.join(passed)})\nret void")
    return f"define void @{ENTRY}({', '.join(declared)}) convergent {{\n" + "\n".join(body) + "\n}"


def without_words(variant: Variant, kernel: Kernel) -> Variant:
    """Without its promises about the integers in vectors and structs."""
    scalars = {index for index, argument in enumerate(kernel.arguments) if argument.is_integer}
    return variant._replace(integers=tuple(pair for pair in variant.integers if pair[0] in scalars))


def _find_header(text: str, name: str) -> tuple[str, str]:
    """LLVM quotes some names, and writes their bytes beyond ASCII in hexadecimal."""
    spelled = "".join(chr(byte) if byte < 128 else f"\\{byte:02X}" for byte in name.encode())
    return next(
        (symbol, header)
        for header in re.findall(r"\n(define .*)", text)
        for symbol in (f"@{name}", f'@"{name}"', f'@"{spelled}"')
        if header.startswith(f"{symbol}(", header.index("@"))
    )


def _with_words(value: str, parameter: Parameter, size: int, words: Mapping[int, int]) -> str:
    """Code for `value.fixed`, a copy of an argument with constants at some offsets."""
    type, is_in_memory = parameter.type.text, isinstance(parameter.type, PointerType)
    copy = f"{value}.fixed" if is_in_memory else f"{value}.copy"
    lines = [
        f"{copy} = alloca [{size} x i8], align {max(parameter.align, launch.STRUCT_ALIGN)}",
        f"call void @llvm.memcpy(ptr {copy}, ptr {value}, i64 {size}, i1 false)"
        if is_in_memory
        else f"store {type} {value}, ptr {copy}, align 8",
    ]
    for offset, word in words.items():
        lines.append(f"{value}.{offset} = getelementptr i8, ptr {copy}, i64 {offset}")
        lines.append(f"store i32 {word}, ptr {value}.{offset}, align 1")
    if not is_in_memory:
        lines.append(f"{value}.fixed = load {type}, ptr {copy}, align 8")
    return "\n".join(lines)


def work_item_primitives(kernel: Kernel, variant: Variant) -> dict[str, str]:
    """The definitions, by their symbols."""
    return {f"__weft_{query}": _primitive(query, kernel, variant) for query in QUERIES}


def common_format(variant: Variant) -> dict[str, str]:
    """The typed constants that the primitives for it return."""
    orders = {order for _, order, _ in variant.image_formats}
    types = {type for _, _, type in variant.image_formats}
    return {
        f"__weft_common_channel_{name}": f"i32 {seen.pop() if len(seen) == 1 else 0}"
        for name, seen in (("order", orders), ("type", types))
    }


def possible_answers(kernel: Kernel, variant: Variant) -> dict[str, Range]:
    """What each of the calls which those leave can return."""
    return {
        f"weft.{query}.{dim}": _range(query, dim, kernel, variant)
        for query in QUERIES
        for dim in range(3)
    }


def _primitive(query: str, kernel: Kernel, variant: Variant) -> str:
    index_type = "i64" if variant.large else "i32"
    widen = "bitcast" if variant.large else "zext nneg"
    declarations, body = [], []
    for dim in range(3):
        low, high = _range(query, dim, kernel, variant)
        name = f"@weft.{query}.{dim}"
        declarations.append(
            f"declare range({index_type} {low}, {high + 1}) {index_type} {name}() {_CONSTANT}"
        )
        source = f"add {index_type} {low}, 0" if low == high else f"call {index_type} {name}()"
        body.append(f"%d{dim} = {source}\n%is{dim} = icmp eq i32 %dim, {dim}")
    lines = [
        f"define i64 @__weft_{query}(i32 %dim) alwaysinline {{",
        *body,
        f"%later = select i1 %is1, {index_type} %d1, {index_type} %d2",
        f"%chosen = select i1 %is0, {index_type} %d0, {index_type} %later",
        f"%wide = {widen} {index_type} %chosen to i64",
        "ret i64 %wide\n}",
    ]
    return "\n".join([*lines, *declarations])


def _range(query: str, dim: int, kernel: Kernel, variant: Variant) -> Range:
    limit = 2**63 - 1 if variant.large else launch.SMALL_LIMIT
    enqueued = variant.local_size or kernel.required_local_size
    local = enqueued[dim] if enqueued else None
    items = variant.global_size[dim] if variant.global_size else None
    groups = -(-items // local) if items and local else None
    exact = {
        "global_size": items,
        "enqueued_local_size": local,
        "local_size": local if variant.local_size or kernel.uniform_groups else None,
        "group_count": groups,
        "global_offset": 0 if variant.zero_offset else None,
    }.get(query)
    if exact is not None:
        return Range(exact, exact)
    most_local = local or min(launch.MAX_GROUP_ITEMS, items or limit)
    return {
        "global_id": Range(0, (items if items and variant.zero_offset else limit) - 1),
        "local_id": Range(0, most_local - 1),
        "group_id": Range(0, (groups or items or limit) - 1),
        "local_size": Range(1, most_local),
        "enqueued_local_size": Range(1, launch.MAX_GROUP_ITEMS),
        "global_offset": Range(0, limit - 1),
    }.get(query, Range(1, limit - 1))
