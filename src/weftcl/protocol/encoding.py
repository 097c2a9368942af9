"""Values as bytes that every supported Python reads alike, and digests of them."""

import marshal
import os
import stat
from _blake2 import blake2b  # hashlib would load OpenSSL into the user's program.
from typing import Any

DIGEST_BYTES = 32

_MARSHAL_VERSION = 2  # The last one in which equal values always give equal bytes.


def encode(value: object) -> bytes:
    """Named tuples become plain ones."""
    return marshal.dumps(_plain(value), _MARSHAL_VERSION)


def _plain(value: object) -> Any:
    return tuple(map(_plain, value)) if isinstance(value, tuple) else value


def decode(data: bytes | bytearray) -> Any:
    return marshal.loads(data)


def digest(*parts: bytes) -> bytes:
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
