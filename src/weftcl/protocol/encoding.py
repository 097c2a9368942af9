"""Values as bytes that every supported Python and the driver read alike, and digests of them."""

import marshal
import os
import stat
from _blake2 import blake2b  # hashlib would load OpenSSL, which takes longer than a small build.
from collections.abc import Callable
from functools import cache
from types import NoneType
from typing import Any, TypeVar, get_args, get_origin

DIGEST_BYTES = 32

_MARSHAL_VERSION = 2  # The last one in which equal values always give equal bytes.
_T = TypeVar("_T")


def encode(value: object) -> bytes:
    """Named tuples become plain ones."""
    return marshal.dumps(_plain(value), _MARSHAL_VERSION)


def _plain(value: object) -> Any:
    return tuple(map(_plain, value)) if isinstance(value, tuple) else value


def decode(data: bytes | bytearray | memoryview) -> Any:
    return marshal.loads(data)


def rebuild(kind: type[_T], fields: Any) -> _T:
    """Make a named tuple, and those inside it, of the plain ones that `decode` gave."""
    hint: Any = kind
    rebuilder = _rebuilder(hint)
    rebuilt: _T = rebuilder(fields) if rebuilder else fields
    return rebuilt


@cache
def _rebuilder(hint: Any) -> Callable[[Any], Any] | None:
    """None for a type that holds no named tuple."""
    if hasattr(hint, "_fields"):
        parts = [_rebuilder(each) for each in hint.__annotations__.values()]
        return lambda fields: hint(
            *(part(field) if part else field for part, field in zip(parts, fields, strict=True))
        )
    inner = get_args(hint)
    is_sequence = get_origin(hint) is tuple and inner[-1] is ...
    if (is_sequence or NoneType in inner) and (item := _rebuilder(inner[0])):
        if is_sequence:
            return lambda items: tuple(map(item, items))
        return lambda value: None if value is None else item(value)
    return None


def digest(*parts: bytes | memoryview) -> bytes:
    """BLAKE2b-256 of the parts, end to end."""
    state = blake2b(digest_size=DIGEST_BYTES)
    for part in parts:
        state.update(part)
    return state.digest()


def file_state(path: str) -> bytes | None:
    """The digest of a plain file, or None if none can be read at `path`."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return None
        with open(path, "rb") as file:
            return digest(file.read())
    except OSError:
        return None
