"""The driver's environment variables, read when it starts, and its messages on stderr."""

import os
from collections.abc import Container
from contextlib import suppress
from typing import Literal


def say(sentence: str) -> None:
    """Straight to the descriptor: sys.stderr belongs to the program."""
    with suppress(OSError):
        os.write(2, f"weftcl: {sentence}\n".encode(errors="replace"))


def _choice(name: str, allowed: Container[str], description: str) -> str:
    value = os.environ.get(name, "").strip()
    if value and value not in allowed:
        say(f"{name}={value} is ignored, because it must be {description}")
        return ""
    return value


def _count(name: str, allowed: Container[int], description: str) -> int | None:
    value = os.environ.get(name, "").strip()
    is_allowed = value.isdecimal() and int(value) in allowed
    return int(value) if _choice(name, [value] * is_allowed, description) else None


_CHECKS: dict[str, Literal["", "default", "races"]] = {"0": "", "1": "default", "races": "races"}
CHECK = _CHECKS[_choice("WEFTCL_CHECK", _CHECKS, "0, 1 or races") or "0"]
LOG_ERRORS = bool(_choice("WEFTCL_LOG", ["errors"], "errors"))
PROFILE = os.environ.get("WEFTCL_PROFILE", "")
SPECIALIZE = _choice("WEFTCL_SPECIALIZE", ["0", "1", "always"], "0, 1 or always") or "1"
THREADS = _count("WEFTCL_THREADS", range(1, 1025), "from 1 to 1024")
WIDTH = _count("WEFTCL_WIDTH", [2**n for n in range(6)], "a power of two up to 32")
