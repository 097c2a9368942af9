"""Files that live in memory, and so need no folder to write in."""

import os
from typing import BinaryIO

_CLOSE_ON_EXEC = 1


def open_memory_file(name: str, inheritable: bool = False) -> BinaryIO:
    flags = 0 if inheritable else _CLOSE_ON_EXEC
    create = getattr(os, "memfd_create", _create_through_libc)
    return open(create(name, flags), "w+b")


def _create_through_libc(name: str, flags: int) -> int:
    """Pythons built for an old glibc, as conda's are, lack the call even where it exists."""
    import ctypes

    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), flags)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor
