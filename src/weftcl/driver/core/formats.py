"""Image kinds and formats."""

import math
import struct

from weftcl.driver.core.limits import MAX_2D_SIZE, MAX_3D_SIZE, MAX_ARRAY_SIZE, MAX_BUFFER_PIXELS
from weftcl.opencl import ChannelOrder, ChannelType, MemType

MAX_SIZES: dict[int, tuple[int, int, int, int]] = {
    MemType.IMAGE1D: (MAX_2D_SIZE, 0, 0, 0),
    MemType.IMAGE1D_BUFFER: (MAX_BUFFER_PIXELS, 0, 0, 0),
    MemType.IMAGE1D_ARRAY: (MAX_2D_SIZE, 0, 0, MAX_ARRAY_SIZE),
    MemType.IMAGE2D: (MAX_2D_SIZE, MAX_2D_SIZE, 0, 0),
    MemType.IMAGE2D_ARRAY: (MAX_2D_SIZE, MAX_2D_SIZE, 0, MAX_ARRAY_SIZE),
    MemType.IMAGE3D: (MAX_3D_SIZE, MAX_3D_SIZE, MAX_3D_SIZE, 0),
}
"""Width, height, depth and array size; 0 where a kind of image has none."""

_O, _T = ChannelOrder, ChannelType

# Which of red, green, blue and alpha each channel holds, in the order of memory.
_CHANNELS = {
    _O.R: (0,),
    _O.A: (3,),
    _O.INTENSITY: (0,),
    _O.LUMINANCE: (0,),
    _O.DEPTH: (0,),
    _O.RG: (0, 1),
    _O.RA: (0, 3),
    _O.RGBA: (0, 1, 2, 3),
    _O.BGRA: (2, 1, 0, 3),
    _O.ARGB: (3, 0, 1, 2),
    _O.ABGR: (3, 2, 1, 0),
}
_NORMALIZED = {_T.UNORM_INT8: "B", _T.UNORM_INT16: "H", _T.SNORM_INT8: "b", _T.SNORM_INT16: "h"}
_FLOATING = {_T.HALF_FLOAT: "e", _T.FLOAT: "f"}
_INTEGER = {
    _T.SIGNED_INT8: "b",
    _T.SIGNED_INT16: "h",
    _T.SIGNED_INT32: "i",
    _T.UNSIGNED_INT8: "B",
    _T.UNSIGNED_INT16: "H",
    _T.UNSIGNED_INT32: "I",
}
_CODES = _NORMALIZED | _FLOATING | _INTEGER
_PACKED = {_T.UNORM_SHORT_565, _T.UNORM_SHORT_555, _T.UNORM_INT_101010}
_ORDERS, _TYPES = set(_O.members().values()), set(_T.members().values())
_HALF_OVERFLOW = 65520.0


def is_valid(order: int, type: int) -> bool:
    """Whether OpenCL has such a format, offered here or not."""
    if order not in _ORDERS or type not in _TYPES:
        return False
    if order in (_O.RGB, _O.RGBx) or type in _PACKED:
        return order in (_O.RGB, _O.RGBx) and type in _PACKED
    if order == _O.DEPTH:
        return type in (_T.UNORM_INT16, _T.FLOAT)
    if order in (_O.INTENSITY, _O.LUMINANCE):
        return type in _NORMALIZED or type in _FLOATING
    if order in (_O.BGRA, _O.ARGB, _O.ABGR):
        return type in _CODES and struct.calcsize(_CODES[type]) == 1
    return True


PIXEL_BYTES = {
    (order, type): len(channels) * struct.calcsize(code)
    for order, channels in _CHANNELS.items()
    for type, code in _CODES.items()
    if is_valid(order, type)
}
"""Of each format that is offered."""


def offered(image_type: int) -> list[tuple[int, int]]:
    has_depth = image_type in (MemType.IMAGE2D, MemType.IMAGE2D_ARRAY)
    return [format for format in PIXEL_BYTES if has_depth or format[0] != _O.DEPTH]


def encode_pixel(order: int, type: int, color: bytes) -> bytes:
    """Convert four floats or integers as write_image does."""
    code = _CODES[type]
    if type == _T.FLOAT:
        return b"".join(color[4 * channel : 4 * channel + 4] for channel in _CHANNELS[order])
    signed = code.islower()
    top = 2 ** (8 * struct.calcsize(code) - signed) - 1
    values: list[float]
    if type in _INTEGER:
        integers = struct.unpack("=4i" if signed else "=4I", color)
        values = [min(max(value, (-top - 1) * signed), top) for value in integers]
    elif type in _NORMALIZED:
        values = [_normalize(value, top, signed) for value in struct.unpack("=4f", color)]
    else:
        floats = struct.unpack("=4f", color)
        values = [x * math.inf if abs(x) >= _HALF_OVERFLOW else x for x in floats]
    channels = _CHANNELS[order]
    return struct.pack(f"={len(channels)}{code}", *(values[channel] for channel in channels))


def _normalize(value: float, top: int, signed: bool) -> int:
    if math.isnan(value):
        return 0
    clamped = min(max(value * top, (-top - 1) * signed), top)
    (as_float,) = struct.unpack("=f", struct.pack("=f", clamped))
    return round(float(as_float))
