"""Write spans to the profile."""

import os
from _thread import get_native_id
from collections.abc import Sequence
from time import monotonic_ns

from weftcl.driver import settings
from weftcl.protocol.profile import Kind, Span, pack


def until_now(kind: Kind, name: str, start: int) -> Span:
    """Work of this thread's."""
    return Span(kind, name, start, monotonic_ns(), os.getpid(), f"thread {get_native_id()}")


def write(spans: Sequence[Span]) -> None:
    """Nothing is held back, as the program may crash, and no descriptor, as it may close them."""
    try:
        descriptor = os.open(settings.PROFILE, os.O_WRONLY | os.O_APPEND)
        try:
            os.write(descriptor, pack(spans))
        finally:
            os.close(descriptor)
    except OSError:  # The disk is full, or this process has outlived `weftcl run`.
        return
