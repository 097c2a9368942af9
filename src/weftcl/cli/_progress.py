"""A line on a terminal that says what a command is busy with, and goes away again."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def progress(first_step: str) -> Iterator[Callable[[str], None]]:
    """Gives a function that names the next step. The block itself must print nothing."""

    def show(text: str) -> None:
        if sys.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            print(_CLEAR_LINE + text[:width], end="", file=sys.stderr, flush=True)

    show(f"{first_step}...")
    try:
        yield lambda step: show(f"{step}...")
    finally:
        show("")
