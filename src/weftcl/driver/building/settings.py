"""The environment variables that limit building."""

import os

from weftcl.driver.building.errors import BuildFailure


def cache_bytes() -> int:
    return _whole_number("WEFTCL_CACHE_MIB", 1024) * 2**20


def build_seconds() -> int:
    """The time limit for one request to the compiler; 0 for none."""
    return _whole_number("WEFTCL_BUILD_SECONDS", 600)


def wants_remarks() -> bool:
    return os.environ.get("WEFTCL_REMARKS") == "1"


def _whole_number(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip()
    if not text:
        return default
    if not text.isdecimal() or len(text) > 9:
        raise BuildFailure(f"error: {name} must be a whole number of up to 9 digits, not {text!r}")
    return int(text)
