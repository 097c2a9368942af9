"""What commands do only on a terminal: fit its width, and say what they are busy with."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_CLEAR_LINE = "\r\x1b[K"


def terminal_columns() -> int:
    import shutil  # Slow to import, and a pipe has no width.

    return shutil.get_terminal_size().columns


@contextmanager
def progress(first_step: str) -> Iterator[Callable[[str], None]]:
    """Gives a function that names the next step. The block itself must print nothing."""

    def show(text: str) -> None:
        if sys.stderr.isatty():
            width = terminal_columns() - 1
            print(_CLEAR_LINE + text[:width], end="", file=sys.stderr, flush=True)

    show(f"{first_step}...")
    try:
        yield lambda step: show(f"{step}...")
    finally:
        show("")
