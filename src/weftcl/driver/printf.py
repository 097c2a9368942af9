"""Print what a launch left in its printf buffer. The C library formats each number."""

import ctypes
import re
import struct
from collections.abc import Iterator, Sequence

from weftcl.protocol.printf import CONVERSION, FORMAT, FULL, SLOT_BYTES

Calls = Sequence[tuple[bytes, tuple[str, ...]]]
_Argument = bytes | tuple[int, ...]

_INTEGER_BITS = {b"hh": 8, b"h": 16, b"hl": 32, None: 32, b"l": 64, b"ll": 64, b"z": 64, b"t": 64}
_STRING = re.compile(rb"[^\0]*")

_libc = ctypes.CDLL(None)
_libc.snprintf.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p
_libc.fwrite.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_size_t, ctypes.c_void_p


def flush(calls: Calls, buffer: memoryview) -> None:
    """Print through C's `stdout`, in order with a C program's own output, and empty the buffer."""
    asked = int.from_bytes(buffer[:SLOT_BYTES], "little")
    text = render(calls, buffer)
    buffer[:SLOT_BYTES] = bytes(SLOT_BYTES)
    _write(text, "stdout")
    if asked > len(buffer) - SLOT_BYTES:
        note = f"weftcl: a kernel filled the printf buffer of {len(buffer)} bytes; the rest is lost"
        _write(f"{note}\n".encode(), "stderr")


def _write(text: bytes, stream_name: str) -> None:
    stream = ctypes.c_void_p.in_dll(_libc, stream_name)
    _libc.fwrite(text, 1, len(text), stream)
    _libc.fflush(stream)


def render(calls: Calls, buffer: memoryview) -> bytes:
    return b"".join(format_call(*record) for record in _records(calls, buffer))


def _records(calls: Calls, buffer: memoryview) -> Iterator[tuple[bytes, list[_Argument]]]:
    end = min(SLOT_BYTES + int.from_bytes(buffer[:SLOT_BYTES], "little"), len(buffer))
    position = SLOT_BYTES
    while position < end and (index := struct.unpack_from("q", buffer, position)[0]) != FULL:
        position += SLOT_BYTES
        format, forms = calls[index]
        arguments: list[_Argument] = []
        for form in forms:
            if form.isdigit():
                arguments.append(struct.unpack_from(f"{form}Q", buffer, position))
                position += int(form) * SLOT_BYTES
                continue
            found = _STRING.match(buffer, position)
            assert found is not None
            string = bytes(found[0])
            position += (len(string) // SLOT_BYTES + 1) * SLOT_BYTES
            if form == FORMAT:
                format = string
            else:
                arguments.append(string)
        yield format, arguments


def format_call(format: bytes, arguments: Sequence[_Argument]) -> bytes:
    """An argument is a string, or the 64 bits of each element.

    A conversion that has no argument, or a number in place of a string, is printed as it stands.
    """
    rest = iter(arguments)

    def convert(conversion: re.Match[bytes]) -> bytes:
        if conversion[0] == b"%%":
            return b"%"
        argument = next(rest, None)
        style, length, letter = conversion.group("style", "length", "letter")
        if isinstance(argument, bytes) and letter == b"s":
            return _c_format(style + letter, argument)
        if isinstance(argument, tuple) and letter != b"s":
            return b",".join(_number(style, length, letter, bits) for bits in argument)
        return conversion[0]

    return CONVERSION.sub(convert, format)


def _number(style: bytes, length: bytes | None, letter: bytes, bits: int) -> bytes:
    if letter in b"fFeEgGaA":
        return _c_format(style + letter, ctypes.c_double.from_buffer_copy(struct.pack("Q", bits)))
    if letter == b"c":
        return _c_format(style + letter, ctypes.c_int(bits & 0xFF))
    if letter == b"p":
        return _c_format(style + b"s", b"0x%016x" % bits)
    modulus = 1 << _INTEGER_BITS[length]
    value = bits % modulus
    if letter in b"di" and value >= modulus // 2:
        value -= modulus
    return _c_format(style + b"ll" + letter, ctypes.c_int64(value))


def _c_format(conversion: bytes, value: object) -> bytes:
    size = _libc.snprintf(None, 0, b"%" + conversion, value)
    text = ctypes.create_string_buffer(size + 1)
    _libc.snprintf(text, size + 1, b"%" + conversion, value)
    return text.raw[:size]
