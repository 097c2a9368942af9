"""Turn each call of printf into a record in the launch's buffer; protocol/printf.py has the layout.

Needs: one work-item's code, with the calls of printf inlined into `function`.
Leaves: plain loads, stores, loops and an atomic addition, which suit every target.
"""

import re
from collections.abc import Sequence

from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import (
    CONSTANT,
    DOUBLE,
    I8,
    I32,
    I64,
    FloatType,
    IntType,
    PointerType,
    VectorType,
    space_of,
)
from weftcl.compiler.ir.values import Function, Global, Instruction, Value, constant
from weftcl.compiler.llvm.strings import unescape_bytes
from weftcl.compiler.lower.place_variables import launch_pointer
from weftcl.protocol import launch
from weftcl.protocol.features import PRINTF_BUFFER_BYTES
from weftcl.protocol.printf import CONVERSION, FORMAT, FULL, SLOT_BYTES, STRING

PRINTF = "__weft_printf"
"""What the front end renames printf to."""
_NULL_TEXT = b"(null)\0"
"""What `%s` prints for NULL, as in glibc. It fits in one slot."""

Call = tuple[bytes, tuple[str, ...]]


def lower_printf(function: Function) -> tuple[Call, ...]:
    """Return what `Code.printf_calls` holds."""
    calls: list[Call] = []

    def expand(build: Builder, inst: Instruction) -> Value | None:
        if not inst.calls(PRINTF):
            return None
        format, *values = inst.operands
        text = _literal(format)
        forms = _forms(text, values)
        if text is None:
            forms, values = [FORMAT, *forms], [format, *values]
        calls.append((text or b"", tuple(forms)))
        return _append_record(build, len(calls) - 1, forms, values)

    if any(inst.calls(PRINTF) for inst in function.instructions()):
        rewrite(function, expand)
    return tuple(calls)


def _literal(format: Value) -> bytes | None:
    if not isinstance(format, Global) or not format.is_constant:
        return None
    _, is_text, rest = format.definition.partition(' x i8] c"')
    return unescape_bytes(rest.partition('"')[0]).partition(b"\0")[0] if is_text else None


def _forms(format: bytes | None, values: Sequence[Value]) -> list[str]:
    """Without a format to go by, every constant pointer is taken for a string."""
    letters = [each["letter"] for each in re.finditer(CONVERSION, format or b"") if each["letter"]]
    forms = []
    for index, value in enumerate(values):
        if isinstance(value.type, PointerType) and (
            space_of(value.type) == CONSTANT if format is None else b"s" in letters[index:][:1]
        ):
            forms.append(STRING)
        else:
            forms.append(str(value.type.count if isinstance(value.type, VectorType) else 1))
    return forms


def _append_record(build: Builder, index: int, forms: list[str], values: list[Value]) -> Value:
    """The result is printf's: 0, or -1 if the buffer is full."""
    string_bytes = [
        None if form.isdigit() else _bytes_with_terminator(build, value)
        for form, value in zip(forms, values, strict=True)
    ]
    starts: list[Value] = [constant(I64, SLOT_BYTES)]
    for form, length in zip(forms, string_bytes, strict=True):
        if length is None:
            starts.append(build.add(starts[-1], int(form) * SLOT_BYTES))
        else:
            padded = build.binary("and", build.add(length, SLOT_BYTES - 1), -SLOT_BYTES)
            starts.append(build.add(starts[-1], padded))
    size = starts.pop()

    buffer = build.append(launch_pointer(launch.PRINTF_BUFFER))
    used = build.append(Instruction("atomicrmw", I64, [buffer, size], "add", align=SLOT_BYTES))
    used.ordering = "monotonic"
    room = PRINTF_BUFFER_BYTES - SLOT_BYTES
    fits = build.icmp("ule", build.add(used, size), room)
    record = build.gep(buffer, build.add(used, SLOT_BYTES))
    with build.when(build.icmp("ult", used, room)):
        build.store(build.select(fits, constant(I64, index), FULL), record)
    with build.when(fits):
        for value, start, length in zip(values, starts, string_bytes, strict=True):
            _store_argument(build, value, length, build.gep(record, start))
    return build.select(fits, constant(I32, 0), -1)


def _bytes_with_terminator(build: Builder, string: Value) -> Value:
    (length,) = build.either(
        _is_null(build, string),
        lambda: [constant(I64, len(_NULL_TEXT))],
        lambda: [_count_bytes(build, string)],
    )
    return length


def _is_null(build: Builder, string: Value) -> Value:
    return build.icmp("eq", build.cast("ptrtoint", string, I64), 0)


def _count_bytes(build: Builder, string: Value) -> Value:
    before, loop, after = build.block, build.function.new_block(), build.function.new_block()
    build.jump(loop)
    build.block = loop
    position = build.phi(I64, (constant(I64, 0), before))
    count = build.add(position, 1)
    position.operands.append(count)
    position.blocks.append(loop)
    build.branch(build.icmp("ne", build.load(I8, build.gep(string, position)), 0), loop, after)
    build.block = after
    return build.phi(I64, (count, loop))


def _store_argument(build: Builder, value: Value, string_bytes: Value | None, to: Value) -> None:
    if string_bytes is not None:
        is_null = _is_null(build, value)
        with build.when(is_null):
            build.store(constant(I64, int.from_bytes(_NULL_TEXT, "little")), to)
        with build.when(build.invert(is_null)), build.count(0, string_bytes) as position:
            build.store(build.load(I8, build.gep(value, position)), build.gep(to, position))
    elif isinstance(value.type, VectorType):
        for lane in range(value.type.count):
            build.store(_slot(build, build.extract(value, lane)), build.gep(to, lane * SLOT_BYTES))
    else:
        build.store(_slot(build, value), to)


def _slot(build: Builder, value: Value) -> Value:
    if isinstance(value.type, FloatType):
        return build.cast("fpext", value, DOUBLE)
    if isinstance(value.type, IntType):
        return build.resize(value, I64, signed=True)
    return build.cast("ptrtoint", value, I64)
