"""Call into the driver's C++, through a library that is linked from the same object files."""

import ctypes
import functools
import struct
import tempfile
from pathlib import Path

from weftcl.driver.build import library, toolchains
from weftcl.protocol.printf import SLOT_BYTES, STRING

_Size = ctypes.c_uint64 * 3


@functools.cache
def _library():
    with tempfile.TemporaryDirectory() as folder:
        builder = library.Builder(toolchains.zig(), Path(folder))
        paths = [*library.folders(), Path(__file__).with_suffix(".cpp")]
        return ctypes.CDLL(str(builder.link(paths, Path(folder, "internals.so"), "-shared")))


def local_size(rule, size, tile, threads):
    """`rule` is "free", "spread" or "dividing". The last takes the width from the tile."""
    local = _Size()
    _library()[f"{rule}_local_size"](_Size(*size), _Size(*tile), threads, local)
    return tuple(local)


def limits_under(root):
    """The cores of 64 and the memory that the control groups under `root` leave."""
    limits = _Size()
    _library().limits_under(bytes(root), limits)
    return tuple(limits[:2])


def render_records(format, forms, records):
    names = (ctypes.c_char_p * (len(forms) + 1))(*(form.encode() for form in forms))
    out = ctypes.create_string_buffer(2**20)
    sizes = ctypes.c_size_t(len(records)), ctypes.c_size_t(len(out))
    length = _library().render_printf(format, names, records, sizes[0], out, sizes[1])
    return out[:length]


def format_call(format, arguments):
    """What one printf call prints. An argument is a string, or the 64 bits of each element."""
    forms = [STRING if isinstance(each, bytes) else str(len(each)) for each in arguments]
    slots = [
        each + bytes(SLOT_BYTES - len(each) % SLOT_BYTES)
        if isinstance(each, bytes)
        else struct.pack(f"={len(each)}Q", *each)
        for each in arguments
    ]
    return render_records(format, forms, bytes(SLOT_BYTES) + b"".join(slots))
